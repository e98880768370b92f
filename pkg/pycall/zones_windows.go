package pycall

// Windows has no database of time zones that Go can read. Without one, no named zone has its clock changes.
import _ "time/tzdata"
