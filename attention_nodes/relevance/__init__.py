"""The task-relevance map (Navalpakkam and Itti 2005, section 3) in the world: where a thing is worth looking for."""
