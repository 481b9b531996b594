// Binding 0 is the result and the inputs follow. A kernel uses one name of each binding.

@group(0) @binding(0) var<storage, read_write> result: array<f32>;
@group(0) @binding(0) var<storage, read_write> result4: array<vec4f>;
@group(0) @binding(1) var<storage> a: array<f32>;
@group(0) @binding(1) var<storage> a4: array<vec4f>;
@group(0) @binding(1) var<storage> words: array<u32>;
@group(0) @binding(2) var<storage> b: array<f32>;
@group(0) @binding(2) var<storage> b4: array<vec4f>;
@group(0) @binding(3) var<storage> c: array<f32>;
@group(0) @binding(3) var<storage> c4: array<vec4f>;

const WIDTH = COLUMNS / 4;  // of a row, in vectors
