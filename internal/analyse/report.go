package analyse

import (
	"fmt"
	"strings"
)

// A Report lists what a user might not expect of a build.
type Report struct{ Copied, Skipped, Renamed []string }

func (r Report) String() string {
	var text strings.Builder
	for _, section := range []struct {
		title string
		lines []string
	}{{"Copied", r.Copied}, {"Skipped", r.Skipped}, {"Renamed", r.Renamed}} {
		if len(section.lines) > 0 {
			fmt.Fprintf(&text, "%s:\n  %s\n", section.title, strings.Join(section.lines, "\n  "))
		}
	}
	if text.Len() == 0 {
		return "Every exported declaration is bound, and no function keeps an argument.\n"
	}
	return text.String()
}
