// The package's state, and how a forked child's Go runtime takes it over.
//
// That runtime starts in a second copy of this library. The first copy's C goes on serving Python, so the
// second adopts the first's states, and puts its own ways into Go in them.
#include "state.h"

#include "_cgo_export.h"

static dlg_pycall_state state = {.call_go = dlg_go_call};
dlg_pycall_state *dlg_pycall = &state;

// dlg_adopt runs in the second copy.
DLG_FOR_COPIES void dlg_adopt(dlg_core_state *core, dlg_exchange_state *exchange, dlg_pycall_state *pycall) {
    dlg_pycall->threads = pycall->threads;
    dlg_call_go(&(dlg_frame){0}); // waits for the package initialisers
    pycall->has_logs = dlg_pycall->has_logs;
    core->release = dlg_core->release;
    exchange->ask_go = dlg_exchange->ask_go;
    pycall->call_go = dlg_pycall->call_go;
    pycall->activity = dlg_pycall->activity;
    pycall->changes = dlg_pycall->changes;
    dlg_core = core;
    dlg_exchange = exchange;
    dlg_pycall = pycall;
    dlg_signals_join(pycall->signals);
}

static void hand_over(void *adopt) {
    ((__typeof__(dlg_adopt) *)adopt)(dlg_core, dlg_exchange, dlg_pycall);
}

static void forked(void) {
    dlg_core->generation++;
    dlg_core->spare = DLG_SPARE_UNWANTED;
    dlg_pycall->cached_call_in_use = 0;
    dlg_pycall->kept = 0;
    dlg_pycall->has_logs = 0;
    dlg_pycall->dropped.listed = 0;
    dlg_pycall->dropped.released = 0;
    dlg_pycall->dropped.wanted = 0;
}

int dlg_survive_forks(void) {
    return dlg_watch_forks(hand_over) < 0 ? -1 : dlg_on_fork(forked);
}
