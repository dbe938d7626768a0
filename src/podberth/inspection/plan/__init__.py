"""`plan`: `changes` says what is asked, `planner` plays it in `simulation/`, and answers with verdicts and actions."""
