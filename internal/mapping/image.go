package mapping

var deepImages = []string{"*image.Gray16", "*image.NRGBA64", "*image.RGBA64", "*image.Alpha16"}

// The images of the standard library.
var (
	Image = add(Mapping{
		Names:  []string{"image.Image", "image/draw.Image", "*image.Gray", "*image.NRGBA"},
		Forms:  append([]string{"*image.Gray", "*image.NRGBA", "*image.RGBA"}, deepImages...),
		Memory: Header, InAny: Offered,
		Codec: "pyimage.Image[{{.Go}}]()", Accepts: TensorIn, Gives: arrayOut,
	})
	Premultiplied = add(Mapping{
		Names: []string{"*image.RGBA"}, Memory: Header, InAny: Reflected,
		Copied: "an *image.RGBA has premultiplied alpha",
		Codec:  Image.Codec, Accepts: TensorIn, Gives: arrayOut,
	})
	// DeepImage has 16 bits to a channel.
	DeepImage = add(Mapping{
		Names: deepImages, Memory: Header, Copied: "Go stores 16-bit pixels big-endian", InAny: Reflected,
		Codec: Image.Codec, Accepts: TensorIn, Gives: arrayOut,
	})
)
