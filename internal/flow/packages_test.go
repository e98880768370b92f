package flow

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/dlpackgo/dlpackgo/internal/flow/contract"
)

// TestRealPackages binds packages as they are. None of their parameters is
// kept, other than those listed, and the named functions get exactly these verdicts.
func TestRealPackages(t *testing.T) {
	for _, tc := range []struct {
		path string
		kept []string
		want map[string]string
	}{
		{path: "gonum.org/v1/gonum/floats", want: map[string]string{
			"Dot": "", "Sum": "", "Norm": "", "Add": "dst:written", "AddTo": "dst:written,r0",
			"Argsort": "dst:written inds:written",
		}},
		{path: "gonum.org/v1/gonum/stat", want: map[string]string{
			"Mean": "", "Quantile": "", "Mahalanobis": "", "PC.PrincipalComponents": "",
			"CovarianceMatrix": "dst:written", "Histogram": "count:written,r0",
			"SortWeighted": "x:written weights:written",
		}},
		{path: "bytes", kept: []string{"Reader.Reset"}, want: map[string]string{
			"Equal": "", "ToUpper": "", "TrimSpace": "s:r0", "NewReader": "b:r0",
			"Buffer.Write": "", "Buffer.Read": "p:written",
		}},
		{path: "encoding/hex", want: map[string]string{
			"EncodeToString": "", "Encode": "dst:written", "AppendEncode": "dst:written,r0",
		}},
		{path: "crypto/sha256", want: map[string]string{"Sum256": ""}},
		{path: "compress/gzip", want: map[string]string{"Writer.Write": "", "Reader.Read": "p:written"}},
		{path: "image/draw", want: map[string]string{"Draw": "dst:written", "DrawMask": "dst:written"}},
	} {
		t.Run(tc.path, func(t *testing.T) {
			t.Parallel()
			p := load(t, tc.path)
			var kept []string
			got := map[string]string{}
			fns, _ := exported(p)
			for _, fn := range fns {
				words := strings.Join(verdict(fn, summaryOf(t, p, fn)), " ")
				if strings.Contains(words, "kept") {
					kept = append(kept, contract.MemberName(fn))
				}
				if _, listed := tc.want[contract.MemberName(fn)]; listed {
					got[contract.MemberName(fn)] = words
				}
			}
			assert.Equal(t, tc.kept, kept)
			assert.Equal(t, tc.want, got)
		})
	}
}

// BenchmarkPackage loads a package and summarises all that it exports, as a build does.
func BenchmarkPackage(b *testing.B) {
	for _, path := range []string{"gonum.org/v1/gonum/floats", "gonum.org/v1/gonum/stat", "gonum.org/v1/gonum/mat"} {
		b.Run(path[strings.LastIndex(path, "/")+1:], func(b *testing.B) {
			for b.Loop() {
				p := load(b, path)
				fns, _ := exported(p)
				for _, fn := range fns {
					summaryOf(b, p, fn)
				}
			}
		})
	}
}
