// The analysis only asks whether the package has assembly.
