package dlpack

import "strconv"

// A DeviceType is the kind of memory that a tensor lives in.
type DeviceType int32

// The device types of DLPack 1.4.
const (
	CPU         DeviceType = 1
	CUDA        DeviceType = 2
	CUDAHost    DeviceType = 3
	OpenCL      DeviceType = 4
	Vulkan      DeviceType = 7
	Metal       DeviceType = 8
	VPI         DeviceType = 9
	ROCm        DeviceType = 10
	ROCmHost    DeviceType = 11
	ExtDev      DeviceType = 12
	CUDAManaged DeviceType = 13
	OneAPI      DeviceType = 14
	WebGPU      DeviceType = 15
	Hexagon     DeviceType = 16
	MAIA        DeviceType = 17
	Trainium    DeviceType = 18
	TPU         DeviceType = 19
	TPUHost     DeviceType = 20
	Ascend      DeviceType = 21
)

var deviceNames = [...]string{
	CPU: "cpu", CUDA: "cuda", CUDAHost: "cuda_host", OpenCL: "opencl", Vulkan: "vulkan", Metal: "metal",
	VPI: "vpi", ROCm: "rocm", ROCmHost: "rocm_host", ExtDev: "ext_dev", CUDAManaged: "cuda_managed",
	OneAPI: "oneapi", WebGPU: "webgpu", Hexagon: "hexagon", MAIA: "maia", Trainium: "trainium",
	TPU: "tpu", TPUHost: "tpu_host", Ascend: "ascend",
}

// String returns a name such as "cuda", or "device99" for a type that this package does not know.
func (t DeviceType) String() string {
	if t > 0 && int(t) < len(deviceNames) && deviceNames[t] != "" {
		return deviceNames[t]
	}
	return "device" + strconv.Itoa(int(t))
}

// IsAddressable reports whether a tensor's data is known to be an address rather than a handle, so
// that the byte offset may be added to it.
func (t DeviceType) IsAddressable() bool {
	const set = 1<<CPU | 1<<CUDA | 1<<CUDAHost | 1<<ROCm | 1<<ROCmHost | 1<<CUDAManaged | 1<<OneAPI
	return uint32(set)>>uint32(t)&1 != 0
}

// A Device is one device of a type.
type Device struct {
	Type DeviceType
	ID   int32
}

// Host is ordinary memory.
var Host = Device{CPU, 0}

// String returns a name such as "cpu" or "cuda:0".
func (d Device) String() string {
	if d == (Device{CPU, 0}) {
		return "cpu"
	}
	return d.Type.String() + ":" + strconv.Itoa(int(d.ID))
}

// IsHost reports whether Go may read the device's memory directly.
func (d Device) IsHost() bool {
	return d.Type == CPU || d.Type == CUDAHost || d.Type == ROCmHost
}
