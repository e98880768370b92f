package dlcuda

// #include "driver.h"
import "C"

import (
	"fmt"
	"os"
	"sync"
)

var allocations = struct {
	sync.Mutex
	live     map[C.cu_ref]bool
	dropped  map[int32][]C.cu_ref // by device: what could not be freed yet
	reported bool
}{live: map[C.cu_ref]bool{}, dropped: map[int32][]C.cu_ref{}}

func noteAllocation(address C.cu_ref) {
	allocations.Lock()
	defer allocations.Unlock()
	allocations.live[address] = true
}

func isOurs(address C.cu_ref) bool {
	allocations.Lock()
	defer allocations.Unlock()
	return allocations.live[address]
}

// free frees memory once the device is idle, or leaves it to a later freeDropped.
func free(device int32, address C.cu_ref) {
	if address == 0 {
		return
	}
	allocations.Lock()
	delete(allocations.live, address)
	allocations.dropped[device] = append(allocations.dropped[device], address)
	allocations.Unlock()
	freeDropped(device)
}

// freeDropped frees what waits to be freed. That needs a wait for the device, which a graph capture forbids.
func freeDropped(device int32) {
	// What is dropped after the wait has begun may still be in use when it ends, so this takes its list first.
	allocations.Lock()
	addresses := allocations.dropped[device]
	delete(allocations.dropped, device)
	allocations.Unlock()
	if len(addresses) == 0 {
		return
	}
	err := onDevice(device, func() error {
		if isCapturing(streamLegacy) {
			return nil
		}
		err := synchronizeDevice()
		for err == nil && len(addresses) > 0 {
			if err = check("cuMemFree", C.dlpack_cuMemFree_v2(addresses[0])); err == nil {
				addresses = addresses[1:]
			}
		}
		return err
	})

	allocations.Lock()
	defer allocations.Unlock()
	allocations.dropped[device] = append(allocations.dropped[device], addresses...)
	// A release has no caller to report to. One line is enough for a run of failures.
	if err != nil && !allocations.reported {
		fmt.Fprintf(os.Stderr, "dlpackgo: memory of cuda:%d could not be freed, as happens when it is dropped during "+
			"a graph capture: %v; the next allocation, release or Synchronize there tries again\n", device, err)
	}
	allocations.reported = err != nil
}
