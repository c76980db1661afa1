// The types that every simulation knows.
#include <sinew/descriptor.h>

extern const sinew_type sinew_type_Body, sinew_type_Spring, sinew_type_Damper, sinew_type_Gravity, sinew_type_Drag,
    sinew_type_Force, sinew_type_Chain, sinew_type_Grid, sinew_type_Mesh, sinew_type_Equations, sinew_type_Event,
    sinew_type_Tracker;
extern const sinew_type sinew_type_Muscle, sinew_type_Fin, sinew_type_LineGround, sinew_type_FlatGround,
    sinew_type_SolidGround, sinew_type_Collide, sinew_type_Table, sinew_type_Atmosphere, sinew_type_ThrustCurve;
extern const sinew_type sinew_type_FlatBody, sinew_type_CompoundBody, sinew_type_SolidBody, sinew_type_PrescribedPoint,
    sinew_type_FlatPoint, sinew_type_SolidPoint, sinew_type_Torque;
extern const sinew_type sinew_type_PID, sinew_type_TransferFunction, sinew_type_Delay, sinew_type_Noise,
    sinew_type_Stats, sinew_type_Require;
extern const sinew_type sinew_type_Cable, sinew_type_PeriodicTable, sinew_type_Map, sinew_type_DeadBand,
    sinew_type_RateLimit, sinew_type_Backlash, sinew_type_Hysteresis;

const sinew_type *const sinew_builtin_types[] = {
    &sinew_type_Body,
    &sinew_type_FlatBody,
    &sinew_type_CompoundBody,
    &sinew_type_SolidBody,
    &sinew_type_PrescribedPoint,
    &sinew_type_FlatPoint,
    &sinew_type_SolidPoint,
    &sinew_type_Spring,
    &sinew_type_Cable,
    &sinew_type_Damper,
    &sinew_type_Muscle,
    &sinew_type_Gravity,
    &sinew_type_Drag,
    &sinew_type_Force,
    &sinew_type_Torque,
    &sinew_type_Fin,
    &sinew_type_LineGround,
    &sinew_type_FlatGround,
    &sinew_type_SolidGround,
    &sinew_type_Collide,
    &sinew_type_Chain,
    &sinew_type_Grid,
    &sinew_type_Mesh,
    &sinew_type_Equations,
    &sinew_type_Event,
    &sinew_type_Table,
    &sinew_type_PeriodicTable,
    &sinew_type_Map,
    &sinew_type_PID,
    &sinew_type_TransferFunction,
    &sinew_type_Delay,
    &sinew_type_DeadBand,
    &sinew_type_RateLimit,
    &sinew_type_Backlash,
    &sinew_type_Hysteresis,
    &sinew_type_Noise,
    &sinew_type_Stats,
    &sinew_type_Require,
    &sinew_type_Atmosphere,
    &sinew_type_ThrustCurve,
    &sinew_type_Tracker,
    NULL,
};
