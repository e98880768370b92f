// One Python object as Go sees it, and the ways to read one.
#pragma once

#include "../../../exchange/tensor.h"

// What a dlg_value holds. value.go mirrors these values and structs.
enum {
    DLG_NONE,
    DLG_BOOL,     // word
    DLG_INT,      // word, signed
    DLG_UINT,     // word, above the signed range
    DLG_HUGE,     // word, as a double: an int beyond 64 bits
    DLG_FLOAT,    // word
    DLG_COMPLEX,  // word and count, as doubles
    DLG_STR,      // count bytes of UTF-8 at word
    DLG_BYTES,    // count bytes at word
    DLG_LIST,     // count values at word
    DLG_TUPLE,    // likewise; as an argument, any sequence that cannot be written to
    DLG_VARARGS,  // likewise
    DLG_DICT,     // count keys at word, each followed by its value
    DLG_INTS,     // count words of DLG_INT at word: a list, in DLG_MODE_VECTOR alone
    DLG_FLOATS,   // likewise
    DLG_STRUCTS,  // count structs at word: a list of objects, for a parameter that has a dlg_packing
    DLG_TENSOR,   // a dlg_tensor_ref at word, and its form in count
    DLG_FILLABLE, // a callable's argument: a dlg_fillable at word, with count bytes
    DLG_OBJECT,   // an argument: word is a handle. A result: a dlg_reference at word
    DLG_CALLABLE, // source; word is its number in Go's table, if it is a bound function
    DLG_COLUMN,   // source, whose rows stand for the argument one by one
    DLG_PYTHON,   // source, and nothing else is known
};

// The flags of a dlg_value.
enum {
    // Of an argument, set by C.
    DLG_FROZEN = 1,        // a mapping that cannot be written to
    DLG_SUBCLASS = 2,      // an object whose class was written in Python
    DLG_LOCKS_AROUND = 16, // a live container, or a part that lies in a mirror
    DLG_CALLS = 256,       // a DLG_OBJECT that is callable
    DLG_STANDS_IN = 512,   // it was read from another object, which stands for its source
    DLG_ASYNC = 1024,      // a callable that only makes a coroutine

    // Of an argument, set by Go.
    DLG_UNCHANGED = 4, // a tensor of which Go had a copy, and stored nothing back
    DLG_PREPARED = 8,  // a part that has been readied for the call

    // Of a result.
    DLG_WATCHED = 128, // a callable's list or dict, with one more item: what it holds afterwards, if changed
};

typedef struct {
    uint32_t kind;
    uint16_t flags;
    uint16_t class; // the number of a plain value's class, or 0
    uint64_t word, count;
    PyObject *source; // borrowed
} dlg_value;

// A dlg_bits is a double as a dlg_value has it.
typedef union {
    double number;
    uint64_t word;
} dlg_bits;

// dlg_items returns the items of a sequence, or the keys of a dict, each followed by its value.
static inline dlg_value *dlg_items(const dlg_value *value, size_t *count) {
    int is_sequence = value->kind == DLG_LIST || value->kind == DLG_TUPLE || value->kind == DLG_VARARGS;
    *count = is_sequence ? value->count : value->kind == DLG_DICT ? 2 * value->count : 0;
    return (dlg_value *)value->word;
}

// The stable ABI has a call for each item of a list, and one for each float. Where those lie is known for the
// versions that exist, and using them there is several times as fast.
#define DLG_KNOWN_LAYOUT (Py_Version < 0x03100000)

static inline PyObject **dlg_list_items(PyObject *list) {
    return *(PyObject ***)((PyVarObject *)list + 1);
}

// How to read an argument.
enum {
    DLG_MODE_PLAIN = 'p',  // scalars, strings, Go objects, and lists and dicts of them
    DLG_MODE_LEND = 'l',   // tensors too, for the length of the call
    DLG_MODE_VECTOR = 'v', // like DLG_MODE_LEND, but a list of floats or of ints is packed
    DLG_MODE_OWN = 'o',    // tensors that Go may retain
    DLG_MODE_STRUCTS =
        's', // like DLG_MODE_OWN, but what has named fields or columns is left for Go to ask about
    DLG_MODE_PYTHON = 'y',  // the object itself
    DLG_MODE_NUMBERS = 'n', // like DLG_MODE_PLAIN, but like DLG_MODE_OWN for what has axes
    DLG_MODE_VIEWS = 'w',   // like DLG_MODE_OWN, but a view of numbers stays a Go object
    DLG_MODE_ITEMS = 'i',   // as the first argument, which is a view, wants its items
};

// How many values an argument or a result may have in containers that it has elsewhere too. Each such
// container counts as several more.
enum { DLG_MAX_REPEATED = 1 << 25, DLG_CONTAINER_COST = 4 };
