// Every function that C calls in the runtime package, python/dlpackgo/runtime, as X(module, function).
// A module goes by its own name, whichever folder it is in, and must be listed in _start.py.
// A hand-written extension has only the modules that python/embed.go lists for it, and calls no others.
#pragma once

#define DLG_HOOKS(X)                                                                                         \
    X(_arrays, array_type)                                                                                   \
    X(_arrays, in_form)                                                                                      \
    X(_arrays, other_form)                                                                                   \
    X(_bind, signature_of)                                                                                   \
    X(_bind, greenlet)                                                                                       \
    X(_broken, note_incident)                                                                                \
    X(_broken, report_unclaimed)                                                                             \
    X(_callables, is_async)                                                                                  \
    X(_callables, refuse_coroutine)                                                                          \
    X(_column_hooks, first_chunk)                                                                            \
    X(_column_hooks, describe_column)                                                                        \
    X(_column_hooks, give_columns)                                                                           \
    X(_column_hooks, is_column)                                                                              \
    X(_column_hooks, next_chunk)                                                                             \
    X(_column_hooks, open_chunks)                                                                            \
    X(_column_hooks, open_columns)                                                                           \
    X(_column_hooks, open_rows)                                                                              \
    X(_converters, as_any)                                                                                   \
    X(_converters, as_arrow)                                                                                 \
    X(_converters, as_digits)                                                                                \
    X(_converters, as_error)                                                                                 \
    X(_converters, as_feed)                                                                                  \
    X(_converters, as_file)                                                                                  \
    X(_converters, as_items)                                                                                 \
    X(_converters, as_pixels)                                                                                \
    X(_converters, as_steps)                                                                                 \
    X(_converters, as_time)                                                                                  \
    X(_converters, is_enum_member)                                                                           \
    X(_converters, itself)                                                                                   \
    X(_converters, methods_of)                                                                               \
    X(_converters, replace)                                                                                  \
    X(_copies, is_forbidden)                                                                                 \
    X(_cycles, watch_kept)                                                                                   \
    X(_elements, select)                                                                                     \
    X(_elements, tolist)                                                                                     \
    X(_errors, class_named)                                                                                  \
    X(_errors, exception_from)                                                                               \
    X(_fields, detach_arrays)                                                                                \
    X(_logs, as_logger)                                                                                      \
    X(_logs, deliver_logs)                                                                                   \
    X(_negotiate, buffer_of)                                                                                 \
    X(_negotiate, intern_stream)                                                                             \
    X(_negotiate, parse_device)                                                                              \
    X(_negotiate, take)                                                                                      \
    X(_objects, check_overrides)                                                                             \
    X(_objects, is_other_modules)                                                                            \
    X(_processes, inherit)                                                                                   \
    X(_processes, made_here)                                                                                 \
    X(_records, as_records)                                                                                  \
    X(_records, has_fields)                                                                                  \
    X(_routes, builtin_value)                                                                                \
    X(_routes, classify)                                                                                     \
    X(_structs, as_struct)                                                                                   \
    X(_structs, update_dict)                                                                                 \
    X(_torch, bump_torch)                                                                                    \
    X(_torch, check_torch)                                                                                   \
    X(_torch, describe_torch)                                                                                \
    X(_torch, explain_torch)                                                                                 \
    X(_torch, keep_torch)                                                                                    \
    X(_torch, share_version)                                                                                 \
    X(_torch, storage_of)                                                                                    \
    X(_values, wrap_named)                                                                                   \
    X(_values, handle_class)                                                                                 \
    X(_views, as_plain)

#define DLG_HOOK_NUMBER(module, function) DLG_HOOK_##function,
enum { DLG_HOOKS(DLG_HOOK_NUMBER) DLG_HOOK_COUNT };
