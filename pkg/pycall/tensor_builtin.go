package pycall

import "github.com/dlpackgo/dlpackgo/pkg/pycall/facts"

// These serve the methods of Python's Tensor, which every wheel has.
func init() {
	self := facts.Param{Name: "self", Mode: facts.Own}
	code, bits, lanes := plainParam("code"), plainParam("bits"), plainParam("lanes")
	restore := builtin(":restore", "unpickling a Tensor", fromBytes,
		code, bits, lanes, plainParam("flags"), facts.Param{Name: "data", Mode: facts.Lend}, plainParam("shape"))
	restore.Variadic = true
	Register(
		builtin(":dtype", "dtype", nameDType, code, bits, lanes),
		builtin(":tolist", "Tensor.tolist()", toList, self),
		builtin(":bytes", "pickling a Tensor", toBytes, self),
		restore,
	)
}

func nameDType(c Conv) { text.Return(c.Call, dtypeArg(c.Call, 0).String()) }
