package columnar

import (
	"fmt"
	"strings"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/dlpack"
)

// This file has the format strings of Arrow's C data interface.

var numberFormats = map[dlpack.DType]string{
	dlpack.DTypeOf[bool](): "b",

	dlpack.DTypeOf[int8]():  "c",
	dlpack.DTypeOf[int16](): "s",
	dlpack.DTypeOf[int32](): "i",
	dlpack.DTypeOf[int64](): "l",

	dlpack.DTypeOf[uint8]():  "C",
	dlpack.DTypeOf[uint16](): "S",
	dlpack.DTypeOf[uint32](): "I",
	dlpack.DTypeOf[uint64](): "L",

	dlpack.DTypeOf[dlpack.Float16](): "e",
	dlpack.DTypeOf[float32]():        "f",
	dlpack.DTypeOf[float64]():        "g",
}

// The formats of a timestamp and of a duration go on with a unit. That of a timestamp ends with a colon and a zone.
const (
	timestampFormat = "ts"
	durationFormat  = "tD"
	daysFormat      = "tdD"
	dateFormat      = "tdm" // in milliseconds
	intervalFormat  = "tin"
	nullFormat      = "n"
	structFormat    = "+s"
)

var units = map[byte]time.Duration{'s': time.Second, 'm': time.Millisecond, 'u': time.Microsecond, 'n': time.Nanosecond}

// DTypeOf returns the dtype of a format, or zero if it is not that of a number or a bool.
func DTypeOf(format string) dlpack.DType {
	for dtype, its := range numberFormats {
		if its == format {
			return dtype
		}
	}
	return dlpack.DType{}
}

// HasLargeOffsets reports whether a format has offsets of 64 bits.
func HasLargeOffsets(format string) bool { return format == "U" || format == "Z" || format == "+L" }

// ZoneOf returns the zone of a timestamp's format. It is "" for a date, and for a timestamp that has none.
func ZoneOf(format string) string {
	_, zone, _ := strings.Cut(format, ":")
	return zone
}

// formatNames has the name of each format that starts so. None starts with another.
var formatNames = map[string]string{
	"u": "str", "U": "str", "vu": "str", "z": "bytes", "Z": "bytes", "vz": "bytes", "w:": "bytes", "d:": "decimal",
	"td": "date", "tt": "time of day", timestampFormat: "datetime", durationFormat: "timedelta",
	"+l": "list", "+L": "list", "+w:": "list", structFormat: "struct", "+m": "map",
}

// nameOf returns the name of a format, for messages.
func nameOf(format string) string {
	if dtype := DTypeOf(format); dtype.Bits != 0 {
		return dtype.String()
	}
	for prefix, name := range formatNames {
		if strings.HasPrefix(format, prefix) {
			return name
		}
	}
	return fmt.Sprintf("Arrow's format %q", format)
}
