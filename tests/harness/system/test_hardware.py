from harness.runs.record import Hardware
from harness.system import hardware


def test_apples_gpu_is_not_recorded_as_cpu_cores():
    on_cpu, on_mps = (str(Hardware(**hardware.describe(device))) for device in ("cpu", "mps"))
    assert "cores" in on_cpu
    assert on_mps.startswith("MPS GPU of ")
    assert hardware.name("mps") != hardware.name("cpu")
