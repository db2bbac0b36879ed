/** Paragraphs with `code` and **bold**, as the catalogue writes them. */
export function Prose({ text }: { text: string }) {
  return text
    .split("\n\n")
    .map((paragraph) => (
      <p key={paragraph}>
        {[...paragraph.matchAll(/`([^`]*)`|\*\*(.*?)\*\*|[^`*]+|./g)].map((piece) =>
          piece[1] ? (
            <code key={piece.index}>{piece[1]}</code>
          ) : piece[2] ? (
            <strong key={piece.index}>{piece[2]}</strong>
          ) : (
            piece[0]
          ),
        )}
      </p>
    ));
}
