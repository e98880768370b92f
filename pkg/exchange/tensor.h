// The Tensor type. Other packages include this header for all that this one declares.
#pragma once

#include "buffer.h"
#include "consume.h"
#include "import.h"
#include "index.h"
#include "ndarray.h"
#include "origin.h"
#include "produce.h"
#include "protocol.h"
#include "request.h"
#include "routes.h"
#include "torch.h"

// dlg_exchange_init adds the Tensor type, and what else the runtime package needs of us, to a module.
DLG_API int dlg_exchange_init(PyObject *module);
