from conceptnb.audit.reporting.charts import bar


def test_a_negative_value_is_not_drawn_as_zero():
    zero, rounding, negative = (bar(value, value, value, 0) for value in (0, -1e-9, -0.166))
    assert zero == rounding
    assert "<circle" in zero
    assert "<circle" not in negative
