# The two SetBool leaves of the rogi_nav stack, with the ports that its trees use.
version: 1

SetLocalizationMode:
  service: /localization/set_ransac_enabled
  type: std_srvs/srv/SetBool
  description: Switches map matching on or off.
  ports:
    mode: {field: data, values: {ransac: true, odom_only: false}}

SetMapArea:
  service: /map/set_level_1
  type: std_srvs/srv/SetBool
  description: Chooses the map of a floor.
  ports:
    area: {field: data, values: {level_1: true, ground: false}}

Announce: {publish: /mission_state, type: std_msgs/msg/String, latched: true}
