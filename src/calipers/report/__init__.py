"""results/report.html and its figures, drawn from the files that the other stages wrote."""
