// How a built-in shader declares what its planner gives it, by name and in any order:
//
//   CONSTANT(int, RANK) = 1;                   a specialization constant
//   PARAMETER(uint, row_count);                row_count() reads it
//   PARAMETER_ARRAY(uint, start, OPERANDS);    start(i) reads it; the length may depend on constants
//
// launch/builder.py defines the ids. A parameter's offset is one more specialization constant, so a
// read costs what one at a fixed offset does. END_ is there for reflection to find its size.

#define CONSTANT(type, name) layout(constant_id = JOIN(CONSTANT_ID_, name)) const type name

#define PARAMETER(type, name) \
    layout(constant_id = JOIN(PARAMETER_ID_, name)) const int JOIN(AT_, name) = 0; \
    type name() { return param_##type(JOIN(AT_, name)); } \
    const int JOIN(END_, name) = JOIN(AT_, name) + WORDS_##type

#define PARAMETER_ARRAY(type, name, length) \
    layout(constant_id = JOIN(PARAMETER_ID_, name)) const int JOIN(AT_, name) = 0; \
    type name(int i) { return param_##type(JOIN(AT_, name) + i * WORDS_##type); } \
    const int JOIN(END_, name) = JOIN(AT_, name) + (length) * WORDS_##type

// The types that a parameter may have. access.glsl has param_Divisor.
#define WORDS_uint 1
#define WORDS_bool 1
#define WORDS_uvec2 2
#define WORDS_ivec2 2
#define WORDS_Divisor 2
#define param_uint(at) param(at)
#define param_bool(at) (param(at) != 0u)
#define param_uvec2(at) uvec2(param(at), param(at + 1))
#define param_ivec2(at) ivec2(param(at), param(at + 1))
