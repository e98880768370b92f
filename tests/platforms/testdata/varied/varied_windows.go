package varied

var kept []float64

func Use(x []float64) { kept = x }

func OnlyOnWindows() int { return len(kept) }
