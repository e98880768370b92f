package wire

// #include "wire.h"
import "C"

import (
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/capsule"
	"github.com/dlpackgo/dlpackgo/pkg/internal/core"
	"github.com/dlpackgo/dlpackgo/pkg/pycall/facts"
)

// A Hook is a function of the runtime package that Go may call.
type Hook = int

// The hooks that codecs call.
const (
	HookAny          = C.DLG_HOOK_as_any
	HookDetachArrays = C.DLG_HOOK_detach_arrays
	HookPlain        = C.DLG_HOOK_as_plain
	HookDigits       = C.DLG_HOOK_as_digits
	HookEnum         = C.DLG_HOOK_is_enum_member
	HookArrow        = C.DLG_HOOK_as_arrow
	HookError        = C.DLG_HOOK_as_error
	HookFeed         = C.DLG_HOOK_as_feed
	HookFile         = C.DLG_HOOK_as_file
	HookForm         = C.DLG_HOOK_other_form
	HookItself       = C.DLG_HOOK_itself
	HookKept         = C.DLG_HOOK_watch_kept
	HookItems        = C.DLG_HOOK_as_items
	HookLogger       = C.DLG_HOOK_as_logger
	HookMethods      = C.DLG_HOOK_methods_of
	HookOtherModules = C.DLG_HOOK_is_other_modules
	HookOverrides    = C.DLG_HOOK_check_overrides
	HookPixels       = C.DLG_HOOK_as_pixels
	HookRecords      = C.DLG_HOOK_as_records
	HookSteps        = C.DLG_HOOK_as_steps
	HookStruct       = C.DLG_HOOK_as_struct
	HookUpdateDict   = C.DLG_HOOK_update_dict
	HookTime         = C.DLG_HOOK_as_time
)

// The hooks for columns.
const (
	HookDescribeColumn = C.DLG_HOOK_describe_column
	HookFirstChunk     = C.DLG_HOOK_first_chunk
	HookGiveColumns    = C.DLG_HOOK_give_columns
	HookNextChunk      = C.DLG_HOOK_next_chunk
	HookOpenChunks     = C.DLG_HOOK_open_chunks
	HookOpenColumns    = C.DLG_HOOK_open_columns
	HookOpenRows       = C.DLG_HOOK_open_rows
)

// A Where says what a hook's messages are about.
type Where struct {
	Text     string // starts each of them
	Argument string // the name of the argument, or "" if they are about something else
}

// CallHook calls a hook on an argument, and collects the answer into the frame in the given mode. The hook gets the
// argument's object, where, and detail, whose meaning is its own.
func (f *Frame) CallHook(h Hook, v *Value, where Where, detail Value, mode facts.Mode) (*Value, error) {
	answer := &Allocate[Value](f, 1)[0]
	call := C.dlg_hook_call{
		frame:  (*C.dlg_frame)(unsafe.Pointer(f)),
		hook:   C.int(h),
		mode:   C.int(mode),
		object: core.At[C.PyObject](v.Source),
		where:  C.CString(where.Text),
		detail: *(*C.dlg_value)(unsafe.Pointer(&detail)),
		answer: (*C.dlg_value)(unsafe.Pointer(answer)),
	}
	defer C.free(unsafe.Pointer(call.where))
	if where.Argument != "" {
		call.argument = C.CString(where.Argument)
		defer C.free(unsafe.Pointer(call.argument))
	}
	return answer, capsule.Run(C.dlg_job_call_hook, unsafe.Pointer(&call))
}

// RunSignalHandlers runs Python's, if this is the main thread, and returns what they raise.
func RunSignalHandlers() error {
	if err := capsule.Run(C.dlg_job_check_signals, nil); err != capsule.ErrShutdown {
		return err
	}
	return nil
}

// DeliverLogs has Python handle the log records that are waiting.
func DeliverLogs() {
	_ = capsule.Run(C.dlg_job_deliver_logs, nil) // which fails only once Python has shut down
}

// ReportUnraisable hands an exception that has no caller to go to to sys.unraisablehook.
func ReportUnraisable(exception *capsule.Object) {
	if reference := exception.Detach(); reference != nil {
		_ = capsule.Run(C.dlg_job_unraisable, reference)
	}
}

// NoteWrite tells the producer of a tensor that it is written in place, and reports whether that counts its versions,
// as torch does.
func (f *Frame) NoteWrite(tensor unsafe.Pointer) (hasVersion bool, err error) {
	write := &Allocate[C.dlg_write](f, 1)[0]
	write.object = (*C.PyObject)(tensor)
	err = capsule.Run(C.dlg_job_note_write, unsafe.Pointer(write))
	return write.has_version > 0, err
}

// NewBytes returns a reference to a new bytes object, and its contents to be filled in.
func (f *Frame) NewBytes(size int) (object unsafe.Pointer, contents []byte, err error) {
	blank := &Allocate[C.dlg_blank](f, 1)[0]
	blank.size = C.size_t(size)
	if err := capsule.Run(C.dlg_job_blank_bytes, unsafe.Pointer(blank)); err != nil {
		return nil, nil, err
	}
	return unsafe.Pointer(blank.object), unsafe.Slice((*byte)(unsafe.Pointer(blank.contents)), size), nil
}

// AddReferences adds 1 or -1 to the count of each of some Python objects, with one wait for the GIL.
func (f *Frame) AddReferences(objects []unsafe.Pointer, delta int) {
	addresses := Allocate[uintptr](f, len(objects))
	for i, object := range objects {
		addresses[i] = uintptr(object)
	}
	job := &Allocate[C.dlg_references](f, 1)[0]
	job.objects = (**C.PyObject)(unsafe.Pointer(unsafe.SliceData(addresses)))
	job.count = C.size_t(len(objects))
	job.delta = C.int(delta)
	_ = capsule.Run(C.dlg_job_add_references, unsafe.Pointer(job)) // which fails only once Python has shut down
}
