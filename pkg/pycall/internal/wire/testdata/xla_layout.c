// This compiles only if xla.h agrees with XLA's own header.
#include "../xla.h"

#include <xla/ffi/api/c_api.h>

#define FIELD(ours, our_field, theirs, their_field)                                                          \
    _Static_assert(offsetof(dlg_xla_##ours, our_field) == offsetof(XLA_FFI_##theirs, their_field) &&         \
                       sizeof(((dlg_xla_##ours *)0)->our_field) ==                                           \
                           sizeof(((XLA_FFI_##theirs *)0)->their_field),                                     \
                   #ours "." #our_field)
#define VALUE(ours, theirs) _Static_assert((int)DLG_XLA_##ours == (int)XLA_FFI_##theirs, #ours)
#define DTYPE(name) VALUE(name, DataType_##name)

FIELD(version, major, Api_Version, major_version);
FIELD(version, minor, Api_Version, minor_version);
FIELD(metadata, version, Metadata, api_version);
FIELD(metadata, traits, Metadata, traits);
FIELD(extension, kind, Metadata_Extension, extension_base.type);
FIELD(extension, metadata, Metadata_Extension, metadata);
FIELD(error, size, Error_Create_Args, struct_size);
FIELD(error, message, Error_Create_Args, message);
FIELD(error, code, Error_Create_Args, errc);
FIELD(api, create_error, Api, XLA_FFI_Error_Create);
FIELD(buffer, dtype, Buffer, dtype);
FIELD(buffer, data, Buffer, data);
FIELD(buffer, rank, Buffer, rank);
FIELD(buffer, shape, Buffer, dims);
FIELD(buffers, count, Args, size);
FIELD(buffers, items, Args, args);
FIELD(buffers, count, Rets, size);
FIELD(buffers, items, Rets, rets);
FIELD(span, first, ByteSpan, ptr);
FIELD(span, length, ByteSpan, len);
FIELD(attributes, count, Attrs, size);
FIELD(attributes, kinds, Attrs, types);
FIELD(attributes, strings, Attrs, attrs);
FIELD(call, extensions, CallFrame, extension_start);
FIELD(call, api, CallFrame, api);
FIELD(call, stage, CallFrame, stage);
FIELD(call, inputs, CallFrame, args);
FIELD(call, outputs, CallFrame, rets);
FIELD(call, attributes, CallFrame, attrs);

VALUE(MAJOR, API_MAJOR);
VALUE(METADATA, Extension_Metadata);
VALUE(UNKNOWN_ERROR, Error_Code_UNKNOWN);
VALUE(EXECUTE, ExecutionStage_EXECUTE);
VALUE(STRING, AttrType_STRING);
DTYPE(PRED);
DTYPE(S8);
DTYPE(S16);
DTYPE(S32);
DTYPE(S64);
DTYPE(U8);
DTYPE(U16);
DTYPE(U32);
DTYPE(U64);
DTYPE(F16);
DTYPE(BF16);
DTYPE(F32);
DTYPE(F64);
DTYPE(C64);
DTYPE(C128);
