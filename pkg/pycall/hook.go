package pycall

// #include "pycall.h"
import "C"

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A hook is a function of the runtime package that Go may call.
type hook = int

// The hooks that codecs call.
const (
	hookAny       = C.DLG_HOOK_as_any
	hookDetach    = C.DLG_HOOK_detach_arrays
	hookPlain     = C.DLG_HOOK_as_plain
	hookDigits    = C.DLG_HOOK_as_digits
	hookEnum      = C.DLG_HOOK_is_enum_member
	hookArrow     = C.DLG_HOOK_as_arrow
	hookError     = C.DLG_HOOK_as_error
	hookFeed      = C.DLG_HOOK_as_feed
	hookFile      = C.DLG_HOOK_as_file
	hookForm      = C.DLG_HOOK_other_form
	hookItself    = C.DLG_HOOK_itself
	hookKept      = C.DLG_HOOK_watch_kept
	hookItems     = C.DLG_HOOK_as_items
	hookMethods   = C.DLG_HOOK_methods_of
	hookOverrides = C.DLG_HOOK_check_overrides
	hookPixels    = C.DLG_HOOK_as_pixels
	hookRecords   = C.DLG_HOOK_as_records
	hookSteps     = C.DLG_HOOK_as_steps
	hookTime      = C.DLG_HOOK_as_time
)

// callHook calls a hook on an argument, and collects the answer into the frame in the given mode. where starts the
// hook's messages.
func (f *frame) callHook(h hook, v *value, where, detail string, mode facts.Mode) (*value, error) {
	answer := &allocate[value](f, 1)[0]
	call := C.dlg_hook_call{
		frame:  (*C.dlg_frame)(unsafe.Pointer(f)),
		hook:   C.int(h),
		mode:   C.int(mode),
		object: core.At[C.PyObject](v.source),
		where:  C.CString(where),
		detail: C.CString(detail),
		answer: (*C.dlg_value)(unsafe.Pointer(answer)),
	}
	defer C.free(unsafe.Pointer(call.where))
	defer C.free(unsafe.Pointer(call.detail))
	return answer, capsule.Run(C.dlg_job_call_hook, unsafe.Pointer(&call))
}

// runSignalHandlers runs Python's, if this is the main thread, and returns what they raise.
func runSignalHandlers() error {
	if err := capsule.Run(C.dlg_job_check_signals, nil); err != capsule.ErrShutdown {
		return err
	}
	return nil
}

// reportUnraisable hands an exception that has no caller to go to to sys.unraisablehook.
func reportUnraisable(exception *capsule.Object) {
	if reference := exception.Detach(); reference != nil {
		_ = capsule.Run(C.dlg_job_unraisable, reference)
	}
}

// noteWrite tells the producer of a tensor that it is written in place, and reports whether that counts its versions,
// as torch does.
func (f *frame) noteWrite(tensor unsafe.Pointer) (hasVersion bool, err error) {
	write := &allocate[C.dlg_write](f, 1)[0]
	write.object = (*C.PyObject)(tensor)
	err = capsule.Run(C.dlg_job_note_write, unsafe.Pointer(write))
	return write.has_version > 0, err
}

// newBytes returns a reference to a new bytes object, and its contents to be filled in.
func (f *frame) newBytes(size int) (object unsafe.Pointer, contents []byte, err error) {
	blank := &allocate[C.dlg_blank](f, 1)[0]
	blank.size = C.size_t(size)
	if err := capsule.Run(C.dlg_job_blank_bytes, unsafe.Pointer(blank)); err != nil {
		return nil, nil, err
	}
	return unsafe.Pointer(blank.object), unsafe.Slice((*byte)(unsafe.Pointer(blank.contents)), size), nil
}

// addReferences adds 1 or -1 to the count of each of some Python objects, with one wait for the GIL.
func (f *frame) addReferences(objects []unsafe.Pointer, delta int) {
	addresses := allocate[uintptr](f, len(objects))
	for i, object := range objects {
		addresses[i] = uintptr(object)
	}
	job := &allocate[C.dlg_references](f, 1)[0]
	job.objects = (**C.PyObject)(unsafe.Pointer(unsafe.SliceData(addresses)))
	job.count = C.size_t(len(objects))
	job.delta = C.int(delta)
	_ = capsule.Run(C.dlg_job_add_references, unsafe.Pointer(job)) // which fails only once Python has shut down
}
