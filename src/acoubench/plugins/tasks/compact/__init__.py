"""The compact task: meet bands of insulation with as little area as possible."""
