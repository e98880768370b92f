package flow

// A functionSet has a bit for the id of each of some treatments.
type functionSet []uint64

func (s functionSet) has(id int) bool { return id/64 < len(s) && s[id/64]&(1<<(id%64)) != 0 }

func (s *functionSet) grow(words int) {
	if missing := words - len(*s); missing > 0 {
		*s = append(*s, make(functionSet, missing)...)
	}
}

func (s *functionSet) add(id int) {
	s.grow(id/64 + 1)
	(*s)[id/64] |= 1 << (id % 64)
}

func (s *functionSet) addAll(more functionSet) {
	s.grow(len(more))
	for i, word := range more {
		(*s)[i] |= word
	}
}

// removeAll takes out a subset.
func (s functionSet) removeAll(subset functionSet) {
	for i, word := range subset {
		s[i] &^= word
	}
}

func (s functionSet) intersects(other functionSet) bool {
	for i := range min(len(s), len(other)) {
		if s[i]&other[i] != 0 {
			return true
		}
	}
	return false
}
