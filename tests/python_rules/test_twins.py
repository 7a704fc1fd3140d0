import pytest
import twins

import stigmo


@pytest.mark.parametrize("name", twins.OF_MODEL)
def test_a_bundled_model_has_the_same_digest_with_its_rules_in_python(registry, name):
    settings = {"steps": 30, "stop": [], "output": {}}
    variants = [{}, {"agents.mold.exclusive": True}] if name == "physarum" else [{}]
    for variant in variants:
        summaries = []
        for rules in ({}, twins.settings_for(name)):
            model = stigmo.Model.load(stigmo.bundled_models()[name], settings | variant | rules)
            summaries.append(model.run(model.instantiate(registry)))
        assert summaries[0] == summaries[1]
        assert summaries[0].steps == 30


def test_every_bundled_rule_has_a_twin_with_the_same_members():
    for name, bundled in stigmo.bundled_rules().items():
        twin = stigmo.Rule.of(getattr(twins, bundled.name))
        for part in ("name", "is_cell_rule", "state", "parameters", "counters"):
            assert getattr(twin, part) == getattr(bundled, part), name
