format: jb-book
root: book/index
parts:
  - caption: Start
    chapters:
      - file: notebooks/method
      - file: notebooks/saturation
  - caption: Repeat
    chapters:
      - file: notebooks/recursion
      - file: notebooks/injection
      - file: notebooks/symmetry
      - file: notebooks/transfer
  - caption: In parallel
    chapters:
      - file: notebooks/total_correlation
      - file: notebooks/pretrained
      - file: notebooks/molecules
      - file: notebooks/schedules
      - file: notebooks/language
  - caption: Prove
    chapters:
      - file: notebooks/horner
      - file: notebooks/proofs
  - caption: Closing
    chapters:
      - file: book/conclusion
      - file: book/related
      - file: book/claims
      - file: book/notation
      - file: book/bibliography
  - caption: Manual
    chapters:
      - file: book/reference/commands
      - file: book/reference/your-own
      - file: book/reference/chapters
      - file: book/reference/python
      - file: book/reference/api
      - file: book/reference/records
      - file: book/reference/data
      - file: book/reference/speed
      - file: book/reference/maintaining
