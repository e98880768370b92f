package dlcuda

// #include "driver.h"
import "C"

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"unsafe"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// A Module is PTX compiled for one device. It is safe for concurrent use.
type Module struct {
	device dlpack.Device
	mu     sync.RWMutex // keeps Close from unloading under a launch
	handle C.cu_ref     // 0 once closed
}

// Load compiles PTX source for a device. If that fails, the error holds the compiler's log.
func Load(device int, ptx string) (*Module, error) {
	dev, err := cudaDevice(device)
	if err != nil {
		return nil, err
	}
	m := &Module{device: dev}
	err = onDevice(dev.ID, func() error {
		var log [4096]C.char
		var handle C.cu_ref
		err := check("cuModuleLoadDataEx", C.dlpack_load_module(&handle, cString(ptx), &log[0], C.size_t(len(log)-1)))
		if text := strings.TrimSpace(C.GoString(&log[0])); err != nil && text != "" {
			return fmt.Errorf("%w: %s", err, text)
		}
		m.handle = handle
		return err
	})
	if err != nil {
		return nil, err
	}
	return m, nil
}

func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(&append([]byte(s), 0)[0])) }

// Close waits for all work on the device and unloads the module. It is idempotent.
func (m *Module) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	handle := m.handle
	if handle == 0 {
		return nil
	}
	m.handle = 0
	return onDevice(m.device.ID, func() error {
		if err := synchronizeDevice(); err != nil {
			return err
		}
		return check("cuModuleUnload", C.dlpack_cuModuleUnload(handle))
	})
}

// use runs f on the module's device while the module is loaded.
func (m *Module) use(f func() error) error {
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.handle == 0 {
		return failure(dlpack.ErrClosed, "the CUDA module is closed")
	}
	return onDevice(m.device.ID, f)
}

// A Kernel is an entry point of a [Module], valid until that is closed.
type Kernel struct {
	module *Module
	handle C.cu_ref
}

// Kernel returns the entry point with a name.
func (m *Module) Kernel(name string) (*Kernel, error) {
	var handle C.cu_ref
	err := m.use(func() error {
		return check("cuModuleGetFunction", C.dlpack_cuModuleGetFunction(&handle, m.handle, cString(name)))
	})
	if err != nil {
		return nil, fmt.Errorf("kernel %q: %w", name, err)
	}
	return &Kernel{m, handle}, nil
}

// A Dim3 counts blocks or threads in three dimensions. A Y or Z of 0 means 1.
type Dim3 struct{ X, Y, Z int }

// A Config says how and where a kernel runs.
type Config struct {
	Grid, Block Dim3
	SharedBytes int // dynamic shared memory for each block
	Stream      dlpack.Stream
}

// maxArgs is the number of 8-byte arguments that fit the 4 KB which every driver allows.
const maxArgs = 512

// Launch queues the kernel and returns without waiting for it. A grid with an X of 0, as for an
// empty tensor, queues nothing.
//
// Each argument is a bool, an integer, a float or a *dlpack.Tensor on the module's device, which
// passes the address of its first element. Nothing checks them against the kernel's parameters. A
// tensor that is ready on another stream is ordered both before and after the launch, so its Stream
// stays true. A tensor may be closed at once: its memory is held until the kernel has run.
func (k *Kernel) Launch(cfg Config, args ...any) error {
	stream, err := nativeStream(cfg.Stream)
	if err != nil {
		return err
	}
	dims, err := cfg.dims()
	if err != nil {
		return err
	}
	if len(args) > maxArgs {
		return failure(dlpack.ErrShape, "a kernel takes at most %d arguments, got %d", maxArgs, len(args))
	}
	words := make([]C.uint64_t, len(args))
	var tensors []*dlpack.Tensor
	for i, arg := range args {
		if err := k.encode(&words[i], arg); err != nil {
			return fmt.Errorf("kernel argument %d: %w", i, err)
		}
		if t, ok := arg.(*dlpack.Tensor); ok {
			tensors = append(tensors, t)
		}
	}
	if cfg.Grid.X == 0 {
		return nil
	}
	for _, t := range tensors {
		if err := dlpack.Order(t.Device(), t.Stream(), cfg.Stream); err != nil {
			return err
		}
	}
	err = k.module.use(func() error {
		return check("cuLaunchKernel", C.dlpack_launch(k.handle, &dims[0], C.uint(cfg.SharedBytes), stream,
			unsafe.SliceData(words), C.size_t(len(words))))
	})
	if err != nil {
		return err
	}
	err = dlpack.Hold(k.module.device, cfg.Stream, tensors...)
	for _, t := range tensors {
		if err == nil {
			err = dlpack.Order(t.Device(), cfg.Stream, t.Stream())
		}
	}
	return err
}

func (cfg Config) dims() (dims [6]C.uint, err error) {
	fits := uint(cfg.SharedBytes) <= math.MaxInt32
	for i, n := range [...]int{cfg.Grid.X, cfg.Grid.Y, cfg.Grid.Z, cfg.Block.X, cfg.Block.Y, cfg.Block.Z} {
		fits = fits && uint(n) <= math.MaxInt32
		dims[i] = C.uint(max(n, 1))
	}
	if !fits || cfg.Block.X == 0 {
		return dims, failure(dlpack.ErrShape, "cannot launch grid %v of blocks %v with %d shared bytes",
			cfg.Grid, cfg.Block, cfg.SharedBytes)
	}
	return dims, nil
}

// encode stores arg at the start of word, where the driver reads as many bytes as the kernel takes.
func (k *Kernel) encode(word *C.uint64_t, arg any) error {
	if t, ok := arg.(*dlpack.Tensor); ok {
		if t.Closed() {
			return dlpack.ErrClosed
		}
		if dev := t.Device(); dev.Type != dlpack.CUDAManaged && dev != k.module.device {
			return failure(dlpack.ErrDevice, "want a tensor on %v, got one on %v", k.module.device, dev)
		}
		*word = C.uint64_t(firstElement(t))
		return nil
	}
	// CUDA runs on little-endian hosts only, so the start of a widened integer is its narrow self.
	switch v := reflect.ValueOf(arg); {
	case v.CanInt():
		*word = C.uint64_t(v.Int())
	case v.CanUint():
		*word = C.uint64_t(v.Uint())
	case v.Kind() == reflect.Float32:
		*word = C.uint64_t(math.Float32bits(float32(v.Float())))
	case v.Kind() == reflect.Float64:
		*word = C.uint64_t(math.Float64bits(v.Float()))
	case v.Kind() != reflect.Bool:
		return failure(dlpack.ErrDType, "want a bool, an integer, a float or a tensor, got %T", arg)
	case v.Bool():
		*word = 1
	}
	return nil
}
