package inputs

import "regexp"

const noticeWords = `(LICEN[CS]E|COPYING|COPYRIGHT|NOTICE|PATENTS)`

// In capitals, the word may be part of a longer name, as in MIT-LICENSE. Otherwise it must be the whole name, apart
// from the suffix of a text file, because a license.key is not for publishing.
var noticeName = regexp.MustCompile(`^(\w[\w.-]*)?` + noticeWords + `|^(?i:` + noticeWords + `(\.md|\.rst|\.txt)?)$`)

// IsNotice reports whether name is that of a file, or of a directory of files, that a licence may require to be
// distributed with the code. Wheels and sdists both carry those.
func IsNotice(name string) bool { return noticeName.MatchString(name) }
