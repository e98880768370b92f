// Package gokernel launches a CUDA kernel from Go, on the stream that the caller's framework is using.
package gokernel

import (
	_ "embed"
	"fmt"
	"sync"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
	"github.com/dlpackgo/dlpackgo/pkg/dlpack/dlcuda"
)

//go:embed axpy.ptx
var ptx string

const threadsPerBlock = 256

// Axpy adds a*x to y in place. It queues the work and returns without waiting for it.
//
//dlpackgo:arg x device=cuda shape=(n) order=C
//dlpackgo:arg y device=cuda shape=(n) order=C
func Axpy(a float32, x, y *dlpack.Tensor) error {
	float := dlpack.DTypeOf[float32]()
	if x.DType() != float || y.DType() != float {
		return fmt.Errorf("%w: want float32, got %v and %v", dlpack.ErrDType, x.DType(), y.DType())
	}
	if y.ReadOnly() {
		return fmt.Errorf("cannot write y: %w", dlpack.ErrReadOnly)
	}
	kernel, err := kernelFor(int(y.Device().ID))
	if err != nil {
		return err
	}
	n := y.Size()
	return kernel.Launch(dlcuda.Config{
		Grid:   dlcuda.Dim3{X: (n + threadsPerBlock - 1) / threadsPerBlock},
		Block:  dlcuda.Dim3{X: threadsPerBlock},
		Stream: y.Stream(),
	}, a, x, y, n)
}

// Scaled returns a*x in device memory that Go allocates, as an array of x's framework.
//
//dlpackgo:arg x device=cuda shape=(n) order=C
//dlpackgo:returns shape=x
func Scaled(a float32, x *dlpack.Tensor) (*dlpack.Tensor, error) {
	y, err := dlcuda.Make(int(x.Device().ID), x.DType(), x.Stream(), x.Size())
	if err != nil {
		return nil, err
	}
	if err := Axpy(a, x, y); err != nil {
		y.Close()
		return nil, err
	}
	return y, nil
}

var (
	kernelsMu sync.Mutex
	kernels   = map[int]*dlcuda.Kernel{}
)

// kernelFor compiles the kernel once for each device.
func kernelFor(device int) (*dlcuda.Kernel, error) {
	kernelsMu.Lock()
	defer kernelsMu.Unlock()
	if kernel, ok := kernels[device]; ok {
		return kernel, nil
	}
	module, err := dlcuda.Load(device, ptx)
	if err != nil {
		return nil, err
	}
	kernel, err := module.Kernel("axpy")
	if err != nil {
		module.Close()
		return nil, err
	}
	kernels[device] = kernel
	return kernel, nil
}
