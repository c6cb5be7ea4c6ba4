from harness.store.records import Hardware
from harness.system import hardware


def test_apples_gpu_is_not_recorded_as_cpu_cores():
    on_cpu, on_mps = (str(Hardware(**hardware.describe(device))) for device in ("cpu", "mps"))
    assert "cores" in on_cpu
    assert on_mps.startswith("MPS GPU of ")
    assert hardware.name("mps") != hardware.name("cpu")


def test_a_processor_without_a_model_number_is_named_by_its_generation():
    start = "cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC"
    assert hardware.processor_name(start) == "AMD EPYC (family 25, model 1)"
    assert hardware.processor_name(f"{start} 7763") == "AMD EPYC 7763"
