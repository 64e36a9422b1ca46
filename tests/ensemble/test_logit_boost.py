from outside import assert_classifies_like_weka, flags, reference_cases

from paystreak.ensemble import LogitBoost


@reference_cases("logit_boost")
def test_logit_boost_is_wekas(case):
    assert_classifies_like_weka(LogitBoost(int(flags(case["options"])["I"])), case)
