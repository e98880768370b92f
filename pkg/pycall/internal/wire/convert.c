// Go's results become Python objects.
#include "convert.h"

// array_route finds how to make NumPy's or torch's arrays. The first use imports the framework.
static int array_route(int form, dlg_route *route) {
    PyObject *type = __atomic_load_n(&dlg_pycall->array_types[form], __ATOMIC_ACQUIRE);
    if (!type) {
        type = DLG_CALL(array_type, "(i)", form);
        if (!type) {
            return -1;
        }
        __atomic_store_n(&dlg_pycall->array_types[form], type, __ATOMIC_RELEASE);
    }
    return dlg_route_of((PyTypeObject *)type, route);
}

static PyObject *convert_tensor(dlg_tensor_ref *ref, int form, PyObject *where) {
    if (ref->owner.kind == DLG_OWNER_ALIAS) {
        dlg_shared *argument = dlg_share((dlg_tensor_ref *)ref->owner.ref, where);
        if (!argument) {
            return NULL;
        }
        ref->owner.kind = DLG_OWNER_SHARED;
        ref->owner.ref = (uintptr_t)dlg_shared_retain(argument);
    }
    dlg_route route = {0};
    if ((form == DLG_FORM_NUMPY || form == DLG_FORM_TORCH) && array_route(form, &route) < 0) {
        return NULL;
    }
    dlg_shared *shared = dlg_shared_new(ref);
    if (shared && form == DLG_FORM_TORCH && route.table) {
        PyObject *result = dlg_table_export(&route, shared, where);
        dlg_shared_release(shared, 1);
        return result;
    }
    PyObject *tensor = dlg_tensor_new(shared);
    if (!tensor || form == DLG_FORM_TENSOR) {
        return tensor;
    }
    PyObject *result = form == DLG_FORM_NUMPY ? dlg_export_ndarray(&route, tensor)
                                              : DLG_CALL(in_form, "(iOO)", form, tensor, where);
    Py_DECREF(tensor);
    return result;
}

static PyObject *convert_str(const dlg_value *value) {
    return PyUnicode_DecodeUTF8((const char *)value->word, (Py_ssize_t)value->count, "surrogateescape");
}

// convert_whole decodes all the items of a list at once, since cutting each out of that is quicker than
// decoding it. It returns None unless they are several short strs that adjoin, and each byte becomes one
// character, as in ASCII.
static PyObject *convert_whole(const dlg_value *items, size_t count) {
    enum { SEVERAL = 4, SHORT = 32 };
    if (count < SEVERAL) {
        return Py_NewRef(Py_None);
    }
    dlg_value all = {.word = items[0].word};
    for (const dlg_value *item = items; item < items + count; item++) {
        if (item->kind != DLG_STR || item->class || item->word != all.word + all.count ||
            item->count > SHORT) {
            return Py_NewRef(Py_None);
        }
        all.count += item->count;
    }
    PyObject *whole = convert_str(&all);
    if (whole && (uint64_t)PyUnicode_GetLength(whole) != all.count) {
        Py_DECREF(whole);
        return Py_NewRef(Py_None);
    }
    return whole;
}

static inline PyObject *convert_item(dlg_value *items, Py_ssize_t i, PyObject *whole, PyObject *where) {
    if (whole != Py_None) {
        Py_ssize_t start = (Py_ssize_t)(items[i].word - items[0].word);
        return PyUnicode_Substring(whole, start, start + (Py_ssize_t)items[i].count);
    }
    if (items[i].kind == DLG_INT && !items[i].class) { // as in a sequence's batch
        return PyLong_FromLongLong((long long)items[i].word);
    }
    return dlg_convert(&items[i], where);
}

static PyObject *convert_list(dlg_value *value, PyObject *where) {
    Py_ssize_t count = (Py_ssize_t)value->count;
    PyObject *whole = convert_whole((dlg_value *)value->word, value->count);
    PyObject *list = whole ? PyList_New(count) : NULL;
    for (Py_ssize_t i = 0; list && i < count; i++) {
        PyObject *item = convert_item((dlg_value *)value->word, i, whole, where);
        if (item && DLG_KNOWN_LAYOUT) {
            dlg_list_items(list)[i] = item;
        } else if (!item || PyList_SetItem(list, i, item) < 0) {
            Py_CLEAR(list);
        }
    }
    Py_XDECREF(whole);
    return list;
}

// convert_tuple makes the items first. They may run Python code, and after a collection free-threaded Python
// may refuse to fill a tuple.
static PyObject *convert_tuple(dlg_value *value, PyObject *where) {
    enum { SHORT = 8 };
    Py_ssize_t count = (Py_ssize_t)value->count, made = 0;
    if (count > SHORT) {
        PyObject *list = convert_list(value, where);
        PyObject *tuple = list ? PyList_AsTuple(list) : NULL;
        Py_XDECREF(list);
        return tuple;
    }
    PyObject *items[SHORT];
    for (; made < count; made++) {
        items[made] = dlg_convert((dlg_value *)value->word + made, where);
        if (!items[made]) {
            break;
        }
    }
    PyObject *tuple = made == count ? PyTuple_New(count) : NULL;
    for (Py_ssize_t i = 0; i < made; i++) {
        if (tuple) {
            PyTuple_SetItem(tuple, i, items[i]);
        } else {
            Py_DECREF(items[i]);
        }
    }
    return tuple;
}

// store sets an item, or deletes it if there is no value.
static int store(PyObject *container, dlg_value *key, dlg_value *value, PyObject *where) {
    PyObject *index = dlg_convert(key, where);
    PyObject *item = index && value ? dlg_convert(value, where) : NULL;
    int status = item              ? PyObject_SetItem(container, index, item)
                 : index && !value ? PyObject_DelItem(container, index)
                                   : -1;
    Py_XDECREF(item);
    Py_XDECREF(index);
    return status;
}

static PyObject *convert_dict(dlg_value *value, PyObject *where) {
    dlg_value *items = (dlg_value *)value->word;
    PyObject *dict = PyDict_New();
    for (uint64_t i = 0; dict && i < value->count; i++) {
        if (store(dict, &items[2 * i], &items[2 * i + 1], where) < 0) {
            Py_CLEAR(dict);
        }
    }
    if (dict && (uint64_t)PyDict_Size(dict) < value->count) {
        Py_CLEAR(dict);
        dlg_fail("ValueError", where,
                 "a map has keys that differ in Go but are equal in Python, so some would be lost");
    }
    return dict;
}

static PyObject *convert_object(dlg_value *value) {
    dlg_reference *go = (dlg_reference *)value->word;
    PyObject *class = PyList_GetItem(dlg_pycall->classes, (Py_ssize_t)go->class);
    class = class == Py_None ? DLG_CALL(handle_class, "(I)", go->class) : Py_XNewRef(class);
    PyObject *object = dlg_object_new(class, go);
    Py_XDECREF(class);
    return object;
}

static PyObject *convert_plain(dlg_value *value, PyObject *where) {
    switch (value->kind) {
    case DLG_NONE:
        return Py_NewRef(Py_None);
    case DLG_BOOL:
        return PyBool_FromLong((long)value->word);
    case DLG_INT:
        return PyLong_FromLongLong((long long)value->word);
    case DLG_UINT:
        return PyLong_FromUnsignedLongLong(value->word);
    case DLG_FLOAT:
        return PyFloat_FromDouble((dlg_bits){.word = value->word}.number);
    case DLG_COMPLEX:
        return PyComplex_FromDoubles((dlg_bits){.word = value->word}.number,
                                     (dlg_bits){.word = value->count}.number);
    case DLG_STR:
        return convert_str(value);
    case DLG_BYTES:
        return PyBytes_FromStringAndSize((const char *)value->word, (Py_ssize_t)value->count);
    case DLG_LIST:
        return convert_list(value, where);
    case DLG_TUPLE:
        return convert_tuple(value, where);
    case DLG_DICT:
        return convert_dict(value, where);
    case DLG_TENSOR:
        return convert_tensor((dlg_tensor_ref *)value->word, (int)value->count, where);
    case DLG_FILLABLE:
        return dlg_fillable_new((dlg_fillable *)value->word, value->count);
    case DLG_OBJECT:
        return convert_object(value);
    }
    return Py_NewRef(value->source);
}

PyObject *dlg_convert(dlg_value *value, PyObject *where) {
    PyObject *plain = convert_plain(value, where);
    return plain && value->class ? DLG_CALL(wrap_named, "(iN)", value->class, plain) : plain;
}

static int apply(dlg_update *update, PyObject *where) {
    if (update->action != DLG_REPLACE) {
        return store(update->container, &update->key, update->action == DLG_SET ? &update->value : NULL,
                     where);
    }
    PyObject *contents = dlg_convert(&update->value, where);
    return contents ? dlg_status(DLG_CALL(replace, "(ONO)", update->container, contents, where)) : -1;
}

static PyObject *build_exception(dlg_value *parts, PyObject *where) {
    PyObject *description = dlg_convert(&parts[DLG_FAILURE_DESCRIPTION], where);
    if (!description) {
        return NULL;
    }
    PyObject *results = dlg_convert(&parts[DLG_FAILURE_RESULTS], where);
    if (!results) {
        PyErr_Clear(); // the error matters more
        return DLG_CALL(exception_from, "(N)", description);
    }
    return DLG_CALL(exception_from, "(NN)", description, results);
}

PyObject *dlg_finish(dlg_frame *frame, PyObject *where) {
    for (dlg_update *update = frame->updates; update; update = update->next) {
        if (apply(update, where) < 0) {
            return NULL;
        }
    }
    if (!frame->failed) {
        return dlg_convert(&frame->result, where);
    }
    PyObject *exception = frame->result.kind == DLG_TUPLE
                              ? build_exception((dlg_value *)frame->result.word, where)
                              : dlg_convert(&frame->result, where);
    if (exception) {
        dlg_raise(exception);
    }
    return NULL;
}
