import pytest

import pimviz
from pimviz import PimvizError, plots
from pimviz.analysis.sweeps.sentences import sweep_summary

ROB, ADC = "core_config.rob_size", "core_config.matrix_config.adc_count"
CLOCK = "core_config.matrix_config.period"


@pytest.fixture(scope="module")
def frame(program, chip):
    return pimviz.sweep(program, chip, {ROB: [4, 1, 0], ADC: [8, 32], CLOCK: [1, 2]})


def test_the_front(frame):
    chart = plots.pareto(frame)
    others, front = chart.data
    assert len(others.x) + len(front.x) == 8
    assert (front.x[0], front.y[-1]) == (frame["latency_ns"].min() / 1e9, frame["energy_pj"].min() / 1e12)
    assert "Fastest with rob_size=4, adc_count=32, matrix.period=1" in chart.layout.title.text


def test_by_parameter_shows_the_best_over_the_other_keys(frame):
    heat = plots.sweep_parameters(frame).data[0]
    assert (heat.x, heat.y) == (("0", "1", "4"), ("8", "32"))
    assert heat.z[:, 1:].tolist() == (frame.pivot_table("latency_ns", ADC, ROB, "min") / 1e9).to_numpy().tolist()
    line = plots.sweep_parameters(frame, ADC, measure="energy").data[0]
    assert line.y.tolist() == (frame.groupby(ADC)["energy_pj"].min() / 1e12).tolist()
    for arguments in ({"x": "core_cnt"}, {"measure": "power"}, {"program": "other"}):
        with pytest.raises(PimvizError):
            plots.sweep_parameters(frame, **arguments)


def test_the_ranking(program, chip):
    ranked = pimviz.sensitivity(program, chip, [ROB, ADC, "core_cnt"])
    chart = plots.sensitivity(ranked)
    assert [bar.y for bar in chart.data] == [("adc_count", "rob_size")] * 4
    assert chart.data[1].x.tolist() == ranked["latency_doubled"][:2].tolist()
    assert "Doubling adc_count helps most" in chart.layout.title.text


def test_smaller_crossbars_are_not_recommended(program, chip):
    ranked = pimviz.sensitivity(program, chip, ["core_config.matrix_config.xbar_size", ADC])
    assert ranked["latency_halved"].min() < ranked["latency_doubled"].min() < 0
    layout = plots.sensitivity(ranked).layout
    assert "Doubling adc_count helps most" in layout.title.text
    assert list(layout.yaxis.labelalias) == ["xbar_size"]


def test_more_converters_than_the_model_can_count_are_not_recommended():
    network = pimviz.load(pimviz.example("network"))
    dac, bits = ADC.replace("adc", "dac"), ADC.replace("adc_count", "dac_resolution")
    layout = plots.sensitivity(pimviz.sensitivity(network.program, network.chip, [dac, ADC])).layout
    assert "Doubling adc_count helps most: it cuts the latency by 30%" in layout.title.text
    assert list(layout.yaxis.labelalias) == ["dac_count"]
    for key, most in ((dac, 128), (ADC, 128), (bits, 8)):
        with pytest.warns(pimviz.PimvizWarning, match="too good"):
            causes = pimviz.sweep(network.program, network.chip, {key: [most, most + 1]})["cause"]
        assert ["too good" in cause for cause in causes] == [False, True]


def test_a_headline_claims_nothing_of_points_that_have_no_result():
    own = pimviz.load(pimviz.example("pipeline"))
    frame = pimviz.sweep(own.program, own.chip, {"core_cnt": [1, 10, 11]})
    assert sweep_summary(frame)[0].startswith("Every point with a result takes")
    assert sweep_summary(frame[1:])[0].endswith("(2 of 3 points)")
