package pyslog

import (
	"bytes"
	"fmt"
	"log/slog"
	"reflect"
	"strings"
	"time"

	"github.com/dlpackgo/dlpackgo/pkg/pycall/pylog"
)

// A record is handled later, when its values may have changed, or lie in an array that Python has freed. So they are
// copied as it is logged.

// snapshots follows slog's rules: an empty attribute or group is left out, and a group with no name is spliced in.
func snapshots(attrs []slog.Attr) (group pylog.Group) {
	for _, a := range attrs {
		value, key := a.Value.Resolve(), strings.Clone(a.Key)
		if value.Kind() != slog.KindGroup {
			if key != "" || value.Any() != nil {
				group = append(group, pylog.Attr{Key: key, Value: snapshot(value.Any(), 0)})
			}
		} else if members := snapshots(value.Group()); key == "" {
			group = append(group, members...)
		} else if len(members) > 0 {
			group = append(group, pylog.Attr{Key: key, Value: members})
		}
	}
	return group
}

// maxNesting stops a value that contains itself.
const maxNesting = 8

// snapshot copies what Python has a plain value for, and prints anything else.
func snapshot(x any, depth int) any {
	switch x := x.(type) {
	case nil, time.Duration:
		return x
	case time.Time:
		if _, offset := x.Zone(); x.Year() < 2 || x.Year() > 9998 || max(offset, -offset) >= 24*60*60 {
			return x.String() // which a datetime may not hold
		}
		return x
	case []byte:
		return bytes.Clone(x)
	case error, fmt.Stringer:
		return fmt.Sprint(x)
	}
	switch v := reflect.ValueOf(x); {
	case v.Kind() == reflect.Bool:
		return v.Bool()
	case v.CanInt():
		return v.Int()
	case v.CanUint():
		return v.Uint()
	case v.CanFloat():
		return v.Float()
	case depth == maxNesting:
		return "..."
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = snapshot(v.Index(i).Interface(), depth+1)
		}
		return items
	case v.Kind() == reflect.Map:
		entries := pylog.Group{}
		for key, value := range v.Seq2() {
			entries = append(entries, pylog.Attr{Key: fmt.Sprint(key), Value: snapshot(value.Interface(), depth+1)})
		}
		return entries
	}
	return fmt.Sprintf("%+v", x)
}
