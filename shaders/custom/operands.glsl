// Stands in for the tensors until a call gives their dtypes and storages, when a generated file
// takes this one's place. Each is a block whose name tells reflection its type and its name.

#define VKT_STAND_IN(number, type, name, access) \
    layout(binding = number) access buffer vkt_tensor_##type##_named_##name { \
        type vkt_values[]; \
    } vkt_block_##name; \
    uint vkt_elements_##name() { return vkt_block_##name.vkt_values.length(); } \
    uint vkt_rank_##name() { return vkt_elements_##name(); } \
    uint vkt_length_##name(uint vkt_k) { return vkt_elements_##name(); } \
    type vkt_load_##name(uint vkt_at) { return vkt_block_##name.vkt_values[vkt_at]; }

#define VKT_DECLARE_IN(number, type, name) VKT_STAND_IN(number, type, name, readonly)
#define VKT_DECLARE_OUT(number, type, name) \
    VKT_STAND_IN(number, type, name, restrict) \
    void vkt_store_##name(uint vkt_at, type vkt_value) { vkt_block_##name.vkt_values[vkt_at] = vkt_value; }
