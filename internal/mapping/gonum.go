package mapping

const mat = "gonum.org/v1/gonum/mat."

// gonum's vectors and matrices. Each of these interfaces has the methods of Matrix, so that comes last.
var (
	Vector    = gonum("Vector[{{.Go}}]", []string{mat + "Vector", "*" + mat + "VecDense"}, "*"+mat+"VecDense")
	Symmetric = gonum("Symmetric[{{.Go}}]", []string{mat + "Symmetric", "*" + mat + "SymDense"}, "*"+mat+"SymDense")
	Matrix    = gonum("Matrix[{{.Go}}]", []string{mat + "Matrix", "*" + mat + "Dense"},
		"*"+mat+"Dense", mat+"Transpose", "*"+mat+"VecDense")
)

func gonum(constructor string, names []string, forms ...string) *Mapping {
	return add(Mapping{
		Names: names, Memory: Header, Base: "Tensor", Forms: forms, Sized: true, InAny: Offered,
		Codec: "pygonum." + constructor + "()", Accepts: TensorIn, Gives: arrayOut,
	})
}
