"""The `paper` profile: sections 2, 5 and 6 of Navalpakkam and Itti (2005). Equation numbers are theirs."""
