package mapping

// An Extra gives one type a second Python form, beside that of its mapping.
type Extra struct {
	Name    string // as in a Mapping. For an interface, all that implement it get the Mixin
	Accepts string // what else a parameter takes
	Mixin   string // a base of its class, in the runtime package
	Stub    string // of that base's method
}

// Extras has them all. The generator's templates/arrow knows how to take them.
var Extras = []*Extra{
	{Arrow + ".Array", "_ext._ArrowArray | _ext._ArrowStream", "_arrow.Array", arrowArray},
	{Arrow + ".RecordBatch", "_ext._ArrowArray | _ext._ArrowStream", "_arrow.Array", arrowArray},
	{Arrow + ".Table", "_ext._ArrowStream", "_arrow.Stream", arrowStream},
	{Arrow + "/array.RecordReader", "_ext._ArrowStream", "_arrow.Stream", arrowStream},
	{Arrow + ".Schema", "_ext._ArrowSchema", "_arrow.Schema", "__arrow_c_schema__(self) -> _typing.Any"},
}

const (
	arrowArray = "__arrow_c_array__(self, requested_schema: _builtins.object = None) -> " +
		"_builtins.tuple[_typing.Any, _typing.Any]"
	arrowStream = "__arrow_c_stream__(self, requested_schema: _builtins.object = None) -> _typing.Any"
)
