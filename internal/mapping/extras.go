package mapping

// An Extra gives one type a second Python form, beside that of its mapping.
type Extra struct {
	Name    string   // as in a Mapping. For an interface, all that implement it get the Mixin
	Accepts string   // what else a parameter takes
	Mixin   string   // a base of its class, in the runtime package, or ""
	Stubs   []string // of that base's methods
}

// Extras has them all. The generator's templates/arrow knows how to take Arrow's, and package pyslog the logger.
var Extras = []*Extra{
	{Arrow + ".Array", "_ext._ArrowArray | _ext._ArrowStream", "_arrow.Array", []string{arrowArray, iterates, toNumPy}},
	{Arrow + ".RecordBatch", "_ext._ArrowArray | _ext._ArrowStream", "_arrow.Batch", []string{arrowArray}},
	{Arrow + ".Table", "_ext._ArrowStream", "_arrow.Stream", []string{arrowStream}},
	{Arrow + "/array.RecordReader", "_ext._ArrowStream", "_arrow.Stream", []string{arrowStream}},
	{Arrow + ".Schema", "_ext._ArrowSchema", "_arrow.Schema", []string{arrowSchema}},
	{Name: "log/slog.Logger", Accepts: "_ext._Logger"},
}

const (
	arrowArray = "__arrow_c_array__(self, requested_schema: _builtins.object = None) -> " +
		"_builtins.tuple[_typing.Any, _typing.Any]"
	arrowStream = "__arrow_c_stream__(self, requested_schema: _builtins.object = None) -> _typing.Any"
	arrowSchema = "__arrow_c_schema__(self) -> _typing.Any"
	iterates    = "__iter__(self) -> _abc.Iterator[_typing.Any]"
	toNumPy     = "__array__(self, dtype: _typing.Any = None, copy: _builtins.bool | None = None) -> _typing.Any"
)
