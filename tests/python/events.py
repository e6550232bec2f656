import pickle

import instr

product = pickle.loads(pickle.dumps(instr.Event("MatMult")))


@instr.Event("Dot")
def dot(length):
    instr.log_flops(2 * length)
    return length


with instr.Stage("Solve"):
    for _ in range(3):
        with product:
            instr.log_flops(1000)
            instr.log_bytes(80.0)
    try:
        with instr.Event("Größe"):
            raise KeyError
    except KeyError:
        print(dot(5), dot.__name__)

instr.Stage("Output").push()
product.begin()
product.end()
instr.recording_off()
dot(1)
instr.recording_on()
instr.Stage.pop()
