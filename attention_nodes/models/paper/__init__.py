"""The `paper` profile: both papers as published. Bare section and equation numbers are Navalpakkam and Itti's."""
