// The C exchange table of our Tensor type.
#pragma once

#include "state.h"

DLG_API extern const dlg_exchange_api dlg_own_table;
