// Go's results become Python objects.
#include "pycall.h"

static PyObject *convert_tensor(dlg_record *record, PyObject *like, PyObject *where) {
    if (record->owner.kind == DLG_OWNER_ALIAS) {
        dlg_shared *argument = dlg_share((dlg_record *)record->owner.ref, where);
        if (!argument) {
            return NULL;
        }
        record->owner.kind = DLG_OWNER_SHARED;
        record->owner.ref = (uintptr_t)dlg_shared_retain(argument);
    }
    dlg_route route = {.route = DLG_ROUTE_TENSOR};
    if (like && like != Py_None && dlg_route_of(Py_TYPE(like), &route) < 0) {
        return NULL;
    }
    dlg_shared *shared = dlg_shared_new(record);
    if (route.route == DLG_ROUTE_TENSOR || !shared) {
        return dlg_tensor_new(shared);
    }
    if (route.table) {
        PyObject *result = dlg_table_export(&route, shared, where);
        dlg_shared_release(shared, 1);
        return result;
    }
    PyObject *tensor = dlg_tensor_new(shared);
    if (!tensor) {
        return NULL;
    }
    PyObject *result = route.numpy ? dlg_export_ndarray(&route, tensor) : Py_NewRef(Py_None);
    if (result == Py_None) {
        Py_DECREF(result);
        result = DLG_CALL(like, "(OOO)", like, tensor, where);
    }
    Py_DECREF(tensor);
    return result;
}

// watched returns a tensor, which it steals, with a watcher that lives as long as anything shares its memory.
static PyObject *watched(PyObject *tensor, PyObject *where) {
    if (!tensor) {
        return NULL;
    }
    dlg_record record;
    dlg_record_of(&record, dlg_shared_of(tensor));
    record.owner.keep = DLG_CALL(CopyWatcher, "(ON)", where, tensor);
    if (!record.owner.keep) {
        dlg_owner_release(&record.owner, 1);
        return NULL;
    }
    dlg_shared *shared = dlg_shared_new(&record);
    dlg_owner_release(&record.owner, 1);
    return dlg_tensor_new(shared);
}

static PyObject *convert_sequence(dlg_value *value, PyObject *like, PyObject *where) {
    int list = value->kind == DLG_LIST;
    Py_ssize_t count = (Py_ssize_t)value->count;
    PyObject *sequence = list ? PyList_New(count) : PyTuple_New(count);
    for (Py_ssize_t i = 0; sequence && i < count; i++) {
        PyObject *item = dlg_convert((dlg_value *)value->word + i, like, where);
        if (!item || (list ? PyList_SetItem : PyTuple_SetItem)(sequence, i, item) < 0) {
            Py_CLEAR(sequence);
        }
    }
    return sequence;
}

// store sets an item, or deletes it if there is no value.
static int store(PyObject *container, dlg_value *key, dlg_value *value, PyObject *like, PyObject *where) {
    PyObject *index = dlg_convert(key, NULL, where);
    PyObject *item = index && value ? dlg_convert(value, like, where) : NULL;
    int status = item              ? PyObject_SetItem(container, index, item)
                 : index && !value ? PyObject_DelItem(container, index)
                                   : -1;
    Py_XDECREF(item);
    Py_XDECREF(index);
    return status;
}

static PyObject *convert_dict(dlg_value *value, PyObject *like, PyObject *where) {
    dlg_value *items = (dlg_value *)value->word;
    PyObject *dict = PyDict_New();
    for (uint64_t i = 0; dict && i < value->count; i++) {
        if (store(dict, &items[2 * i], &items[2 * i + 1], like, where) < 0) {
            Py_CLEAR(dict);
        }
    }
    return dict;
}

static PyObject *convert_object(dlg_value *value, PyObject *like, PyObject *where) {
    dlg_reference *go = (dlg_reference *)value->word;
    PyObject *class = PyList_GetItem(dlg_pycall->classes, (Py_ssize_t)go->class);
    class = class == Py_None ? DLG_CALL(handle_class, "(I)", go->class) : Py_XNewRef(class);
    PyObject *object = dlg_object_new(class, go);
    Py_XDECREF(class);
    if (object && go->class == DLG_ITERATOR_CLASS &&
        PyObject_SetAttrString(object, "_like", like ? like : Py_None) < 0) {
        Py_CLEAR(object);
    }
    if (object && value->flags & DLG_COPY) {
        ((dlg_object *)object)->copy_of = Py_NewRef(where);
    } else if (object && value->flags & DLG_PART) {
        ((dlg_object *)object)->copy_of = Py_NewRef(value->source);
    }
    return object;
}

// adapt gives a new container, which it steals, the form that the value's flags ask for.
static PyObject *adapt(PyObject *container, const dlg_value *value, PyObject *where) {
    if (!container || !(value->flags & (DLG_COPY | DLG_PAIR))) {
        return container;
    }
    PyObject *result = value->flags & DLG_PAIR ? DLG_CALL(pair, "O", container)
                                               : DLG_CALL(copy_of, "(OO)", where, container);
    Py_DECREF(container);
    return result;
}

static PyObject *convert_plain(dlg_value *value, PyObject *like, PyObject *where) {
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
        return PyUnicode_DecodeUTF8((const char *)value->word, (Py_ssize_t)value->count, "surrogateescape");
    case DLG_BYTES:
        return PyBytes_FromStringAndSize((const char *)value->word, (Py_ssize_t)value->count);
    case DLG_LIST:
    case DLG_TUPLE:
        return adapt(convert_sequence(value, like, where), value, where);
    case DLG_DICT:
        return adapt(convert_dict(value, like, where), value, where);
    case DLG_TENSOR:
        if (value->flags & DLG_COPY) {
            return watched(convert_tensor((dlg_record *)value->word, NULL, where), where);
        }
        return convert_tensor((dlg_record *)value->word, like, where);
    case DLG_OBJECT:
        return convert_object(value, like, where);
    }
    return Py_NewRef(value->source);
}

PyObject *dlg_convert(dlg_value *value, PyObject *like, PyObject *where) {
    PyObject *plain = convert_plain(value, like, where);
    return plain && value->class ? DLG_CALL(dress, "(iN)", value->class, plain) : plain;
}

static int apply(dlg_update *update, PyObject *where) {
    if (update->action != DLG_REPLACE) {
        return store(update->container, &update->key, update->action == DLG_SET ? &update->value : NULL, NULL,
                     where);
    }
    PyObject *contents = dlg_convert(&update->value, NULL, where);
    return contents ? dlg_status(DLG_CALL(replace, "(ONO)", update->container, contents, where)) : -1;
}

PyObject *dlg_finish(dlg_frame *frame, PyObject *like, PyObject *where) {
    for (dlg_update *update = frame->updates; update; update = update->next) {
        if (apply(update, where) < 0) {
            return NULL;
        }
    }
    PyObject *result = dlg_convert(&frame->result, like, where);
    if (!frame->failed || !result) {
        return result;
    }
    if (frame->result.kind == DLG_TUPLE) {
        result = DLG_CALL(build, "N", result);
    }
    if (result) {
        dlg_raise(result);
    }
    return NULL;
}
