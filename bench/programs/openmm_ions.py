"""A short simulation of charged dimers on OpenMM's OpenCL platform. It knows nothing of hotkern."""

import itertools

import openmm

SIDE = 5
SPACING = 0.5  # nm


def main() -> None:
    system = openmm.System()
    edge = SIDE * SPACING
    system.setDefaultPeriodicBoxVectors((edge, 0, 0), (0, edge, 0), (0, 0, edge))
    pairs = openmm.NonbondedForce()
    pairs.setNonbondedMethod(openmm.NonbondedForce.CutoffPeriodic)
    bonds = openmm.HarmonicBondForce()
    positions = []
    for x, y, z in itertools.product(range(SIDE), repeat=3):
        for charge, offset in (0.4, 0.0), (-0.4, 0.11):
            atom = system.addParticle(16.0)
            pairs.addParticle(charge, 0.25, 0.5)
            positions.append(openmm.Vec3(x * SPACING + offset, y * SPACING + 0.01 * z, z * SPACING))
        bonds.addBond(atom - 1, atom, 0.1, 100000.0)
        pairs.addException(atom - 1, atom, 0, 1, 0)
    system.addForce(pairs)
    system.addForce(bonds)

    integrator = openmm.VerletIntegrator(0.001)
    context = openmm.Context(system, integrator, openmm.Platform.getPlatformByName("OpenCL"))
    context.setPositions(positions)
    for _ in range(3):
        state = context.getState(getEnergy=True)
        energies = state.getPotentialEnergy(), state.getKineticEnergy()
        print(*(f"{energy.value_in_unit(energy.unit):.1f}" for energy in energies))
        integrator.step(5)


if __name__ == "__main__":
    main()
