<?xml version="1.0"?>
<!-- A Puma 560 of boxes and cylinders. At zero it points along +x, with its wrist 0.8636 m out. -->
<robot name="puma">
  <link name="base">
    <collision><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.2" length="0.03"/></geometry></collision>
    <collision><origin xyz="0 0 0.3"/><geometry><cylinder radius="0.08" length="0.53"/></geometry></collision>
  </link>
  <link name="shoulder">
    <collision><origin xyz="0 -0.03 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.085" length="0.3"/></geometry></collision>
  </link>
  <link name="upper_arm">
    <collision><origin xyz="0.16 -0.245 0"/><geometry><box size="0.7 0.1 0.18"/></geometry></collision>
  </link>
  <link name="forearm">
    <collision><origin xyz="0.145 0 0"/><geometry><box size="0.44 0.076 0.11"/></geometry></collision>
  </link>
  <link name="wrist">
    <collision><origin xyz="-0.045 0 0" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.036" length="0.03"/></geometry></collision>
  </link>
  <link name="knuckle">
    <collision><origin rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.028" length="0.06"/></geometry></collision>
  </link>
  <link name="flange">
    <collision><origin xyz="-0.01 0 0" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.02" length="0.02"/></geometry></collision>
  </link>
  <joint name="j1" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.6604"/><axis xyz="0 0 1"/>
    <limit lower="-2.79" upper="2.79" effort="500" velocity="1.4"/>
  </joint>
  <joint name="j2" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><axis xyz="0 -1 0"/>
    <limit lower="-0.78" upper="3.92" effort="500" velocity="0.9"/>
  </joint>
  <joint name="j3" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0.4318 -0.15 0"/><axis xyz="0 -1 0"/>
    <limit lower="-2.35" upper="2.35" effort="300" velocity="2.1"/>
  </joint>
  <joint name="j4" type="revolute">
    <parent link="forearm"/><child link="wrist"/><origin xyz="0.4318 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-1.91" upper="2.96" effort="25" velocity="4"/>
  </joint>
  <joint name="j5" type="revolute">
    <parent link="wrist"/><child link="knuckle"/><axis xyz="0 -1 0"/>
    <limit lower="-1.74" upper="1.74" effort="20" velocity="4"/>
  </joint>
  <joint name="j6" type="revolute">
    <parent link="knuckle"/><child link="flange"/><origin xyz="0.056 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-4.64" upper="4.64" effort="20" velocity="7.9"/>
  </joint>
</robot>
