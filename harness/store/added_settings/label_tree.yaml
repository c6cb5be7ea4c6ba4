path_score: odds
