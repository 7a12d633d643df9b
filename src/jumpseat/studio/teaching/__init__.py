"""Has a language model, the writer, think of the questions that each unit of a manual answers.

`batches` hands the units to a writer, several at once, and saves every reply so that a run can be
resumed. `prompt` has what a chat model is sent, and reads its reply. `support` checks an answer
against the manual. `tuning.dataset` turns the result into the lines of a pairs file.

    batches = plan_batches(units, writer, wordings=4, seed=0, work=work)
    for batch in write_batches(batches, writer, concurrency=4):
        print(batch.units, batch.written)
"""
