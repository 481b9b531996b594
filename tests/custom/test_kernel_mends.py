"""Valid shaders that a compiler or a driver gets wrong, and that vkt mends."""

import pytest
from spirv_tools import assert_valid

import vkt
from vkt._compiler.instrument import instrument
from vkt._compiler.opcodes import Op
from vkt._compiler.shaders import load
from vkt._compiler.spirv import Module


def test_a_part_of_a_specialization_constant_is_a_constant():
    """glslang 16.2 computes it in `main`, if it keeps line numbers."""
    source = """
        layout(local_size_x_id = 0) in;
        layout(binding = 0) writeonly buffer Y { uint y; };
        const uint WIDTH = gl_WorkGroupSize.x;
        const uvec2 SWAPPED = gl_WorkGroupSize.yx;
        const uint AGAIN = SWAPPED.y;
        shared uint tile[24 / WIDTH];
        uint total() { return 100 * tile.length() + 10 * AGAIN + WIDTH; }
        void main() { y = total(); }
    """
    assert_valid(load(source).spirv)
    y = vkt.zeros(1, dtype=vkt.uint32)
    vkt.Kernel(source)(y, groups=1, spec=[4])
    assert y.item() == 644


@pytest.mark.parametrize("checks", ["none", "all"])
def test_only_some_subgroups_may_pass_a_subgroup_barrier(checks):
    """lavapipe would leave them behind."""
    source = """
        #extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 128) in;
        layout(binding = 0) writeonly buffer Y { uint y[]; };
        shared uint tile[128];
        void main() {
            uint i = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID, sum = 1;
            for (int n = 0; gl_SubgroupID == 0 && n < 3; n++) {
                tile[i] = sum;
                subgroupBarrier();
                sum += tile[i ^ 1];
                subgroupBarrier();
            }
            tile[i] = sum;
            barrier();
            y[i] = tile[127 - i];
        }
    """
    y, size = vkt.zeros(128, dtype=vkt.uint32), vkt.device().subgroup_size
    vkt.Kernel(source, checks=checks, subgroup_size=size)(y, groups=1)
    assert y.tolist() == [1] * (128 - size) + [8] * size


def test_checked_loops_do_not_ask_to_be_unrolled():
    source = """
        #extension GL_EXT_control_flow_attributes : require
        layout(binding = 0) buffer Y { uint y[]; };
        void main() {
            [[unroll]] for (int n = 0; n < 99; n++) y[n]++;
            [[dont_unroll]] for (int n = 0; n < 99; n++) y[n]++;
        }
    """
    for unroll, controls in (True, [1, 2]), (False, [0, 2]):
        checked, _ = instrument(load(source).spirv, {}, 256, 1, check_bounds=True, unroll=unroll)
        assert [args[2] for args in Module(checked).all(Op.LoopMerge)] == controls
