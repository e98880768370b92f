"""Compresses a file at each level, and reads it back."""

import tempfile

import zstd


def main() -> None:
    text = b"".join(b"%d squared is %d\n" % (n, n * n) for n in range(50_000))
    for level in zstd.EncoderLevel:
        with tempfile.TemporaryFile() as file:
            with zstd.new_writer(file, zstd.with_encoder_level(level)) as encoder:
                encoder.write(text)
            size = file.tell()

            file.seek(0)
            with zstd.new_reader(file) as decoder:
                print(f"{level.string():8}{size / len(text):6.1%}  intact: {decoder.read() == text}")


if __name__ == "__main__":
    main()
