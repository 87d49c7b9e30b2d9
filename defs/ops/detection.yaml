ops:
  NonMaxSuppression:
    doc: >-
      For each image and class, picks boxes from the highest score down, passing over those that overlap an earlier
      pick. Of equal scores the earlier box comes first.
    inputs:
      boxes: { type: float32, doc: "[images, boxes, 4]." }
      scores: { type: float32, doc: "[images, classes, boxes]." }
    members:
      centerPointBox:
        type: uint
        doc: 0 for two opposite corners, and 1 for a centre and a size.
        default: 0
        max: 1
      maxOutputBoxesPerClass: uint
      iouThreshold: { type: float, doc: The greatest intersection over union that two picks may have., default: 0 }
      scoreThreshold: { type: float, doc: A score must be above it., default: -.inf }
      isTFVersion4:
        type: bool
        doc: "For one image and class: `boxes` is [boxes, 4], `scores` is [boxes], and `indices` holds only box numbers."
        default: false
    let:
      boxCount: scores.dims.at(-1)
      mostPicks: product(scores.dims.slice(0, -1)) * min(boxCount, min(maxOutputBoxesPerClass, 2147483647))
    constraints:
      - that: "scores.rank === (isTFVersion4 ? 1 : 3)"
        message: "scores ${scores} must be ${isTFVersion4 ? '[boxes]' : '[images, classes, boxes]'}"
      - that: boxes.dims === [...scores.dims.slice(0, -2), boxCount, 4]
        message: boxes ${boxes} must have four numbers for each box of scores ${scores}
    results:
      indices:
        doc: Rows of image, class and box, one for each pick and then zeros.
        element: "'int64'"
        dims: "isTFVersion4 ? [maxOutputBoxesPerClass] : [mostPicks, 3]"
      numberOfSelectedIndices: { doc: How many rows are picks., element: "'int64'", dims: [1] }
    examples:
      # Boxes 0 and 1 have an intersection over union of 0.6.
      - boxes: [[[0, 0, 1, 4], [1, 5, 0, 1], [0, 9, 1, 10]]]
        scores: [[[0.8, 0.9, 0.3], [0.5, 0.5, 0.1]]]
        maxOutputBoxesPerClass: 2
        iouThreshold: 0.5
        scoreThreshold: 0.1
        indices: [[0, 0, 1], [0, 0, 2], [0, 1, 0], [0, 0, 0]]
        numberOfSelectedIndices: [3]
      - boxes: [[2, 0, 4, 1], [3, 0, 4, 1]]
        scores: [0.1, 0.2]
        centerPointBox: 1
        isTFVersion4: true
        maxOutputBoxesPerClass: 3
        iouThreshold: 0.6
        indices: [1, 0, 0]
        numberOfSelectedIndices: [2]
    rejects:
      - { boxes: [[0, 0, 1, 1]], scores: [1], maxOutputBoxesPerClass: 1, error: "must be [images, classes, boxes]" }
      - {
          boxes: [[[0, 0, 1]]],
          scores: [[[1]]],
          maxOutputBoxesPerClass: 1,
          error: "boxes float32[1,1,3] must have four",
        }

  ROIAlign:
    doc: Pools bilinear samples of a feature map over a grid of bins in each box.
    types: { T: float }
    inputs:
      featureMap: { type: T, doc: "[images, height, width, channels]." }
      boxes:
        type: T
        doc: >-
          Rows of x1, y1, x2, y2, or if rotated of the centre's x and y, the width, the height and degrees.
          A row may open with the number of its image.
      batchIndices: { type: indices, doc: "The image of each box, where its row does not say.", optional: true }
    members:
      mode:
        type: uint
        doc: 0 for the mean of the samples, 1 for the greatest, and 2 for the greatest weighted pixel, which ONNX calls max.
        default: 0
        max: 2
      outputHeight: { type: uint, default: 1, min: 1 }
      outputWidth: { type: uint, default: 1, min: 1 }
      samplingRatio:
        type: uint
        doc: Samples along each side of a bin. 0 takes one for each pixel, and the run fails if that is over 4096.
        default: 0
        max: 4096
      spatialScale: { type: float, doc: Turns the boxes' coordinates into the map's., default: 1 }
      aligned:
        { type: bool, doc: Moves boxes back by half a pixel. Otherwise they are at least a pixel wide., default: false }
      rotated: { type: bool, default: false }
    let:
      boxSize: "rotated ? 5 : 4"
      hasImage: boxes.rank === 2 && isSame(boxes.dims[1], boxSize + 1)
      box: "range(boxSize).map((column) => boxes[[at[0], hasImage ? column + 1 : column]])"
      image: "hasImage || batchIndices === undefined ? cast(boxes[[at[0], 0]], 'int64') : batchIndices[[at[0]]]"
      # From here on, pairs are [y, x].
      anchor: "[1, 0].map((column) => box[column] * spatialScale - (aligned ? 0.5 : 0))"
      given: "[1, 0].map((column) => (rotated ? box[column + 2] : box[column + 2] - box[column]) * spatialScale)"
      sizes: "given.map((size) => aligned ? size : max(size, 1))"
      bins: "[sizes[0] / outputHeight, sizes[1] / outputWidth]"
      grid: "bins.map((bin) => samplingRatio > 0 ? samplingRatio : checkedIndex(max(ceil(bin), 0), 4097))"
      first: "bins.map((bin, axis) => at[axis + 1] * bin + bin / grid[axis] / 2 - (rotated ? sizes[axis] / 2 : 0))"
      angle: "rotated ? box[4] * (Math.PI / 180) : 0"
      pooled: >-
        fold(grid, mode === 0 ? 0 : -Infinity, (result, sample) => poolCorners(mode, result,
          weightedCorners(featureMap, image,
            placed(first.map((start, axis) => start + sample[axis] * (bins[axis] / grid[axis])), angle, anchor),
            at[3])))
      samples: grid[0] * grid[1]
    constraints:
      - that: featureMap.rank === 4 && featureMap.dims.slice(1, 3).every((size) => size >= 1)
        message: featureMap ${featureMap} must be [images, height, width, channels], with pixels
      - that: boxes.rank === 2 && (hasImage || boxes.dims[1] === boxSize)
        message: boxes ${boxes} must have rows of ${boxSize} or ${boxSize + 1} numbers
      - that: hasImage || (batchIndices !== undefined && batchIndices.dims === [boxes.dims[0]])
        message: batchIndices ${batchIndices} must give the image of each of boxes ${boxes}
    results:
      result: { element: featureMap.element, dims: "[boxes.dims[0], outputHeight, outputWidth, featureMap.dims[3]]" }
    index: "samples > 0 ? (mode === 0 ? pooled / samples : pooled) : 0"
    instruction:
      rename: { result: result }
    examples:
      # The map is 4 y + x, so a mean is its value at the bin's centre.
      - featureMap: &ramp [[[[0], [1], [2], [3]], [[4], [5], [6], [7]], [[8], [9], [10], [11]]]]
        boxes: [[0, 0, 3, 2]]
        batchIndices: [0]
        outputWidth: 2
        result: [[[[4.75], [6.25]]]]
      - { featureMap: *ramp, boxes: [[0, 1, 1, 5, 5]], spatialScale: 0.5, aligned: true, mode: 1, result: [[[[7.5]]]] }
      - { featureMap: *ramp, boxes: [[0, 0, 0, 1, 1]], mode: 2, result: [[[[1.25]]]] }
      - { featureMap: *ramp, boxes: [[0, 1, 1, 2, 1, 90]], rotated: true, outputWidth: 2, result: [[[[7], [3]]]] }
    rejects:
      - { featureMap: [1], boxes: [[0, 0, 0, 1, 1]], error: "featureMap float32[1] must be [images" }
      - { featureMap: *ramp, boxes: [[0, 1, 1]], error: "boxes float32[1,3] must have rows of 4 or 5 numbers" }
      - { featureMap: *ramp, boxes: [[0, 0, 1, 1]], error: "batchIndices undefined must give the image" }

  BBoxTransform:
    doc: Moves and scales each region by its predicted deltas, once per class, and clips it to its image.
    types: { T: float }
    inputs:
      rois: { type: T, doc: "Rows as in ROIAlign's boxes. Without an image's number, they are all in the first." }
      deltas: { type: T, doc: "For each region and class: x, y, log width, log height, and radians if rotated." }
      imInfo: { type: T, doc: "The height, width and scale of each image." }
    members:
      weights: { type: "float[]", doc: What the first four deltas are divided by., default: [1, 1, 1, 1] }
      applyScale: { type: bool, doc: Gives boxes in the scaled image and not the original., default: true }
      rotated: { type: bool, default: false }
      angleBoundOn: { type: bool, doc: Moves an angle outside the bounds by their distance., default: true }
      angleBoundLo: { type: int, default: -90 }
      angleBoundHi: { type: int, default: 90 }
      clipAngleThresh:
        { type: float, doc: Boxes that are turned by more degrees than this are not clipped., default: 1 }
      legacyPlusOne: { type: bool, doc: Counts both edges as part of a box's size., default: true }
    let:
      boxSize: "rotated ? 5 : 4"
      hasImage: rois.rank === 2 && isSame(rois.dims[1], boxSize + 1)
      image: "hasImage ? cast(rois[[at[0], 0]], 'int64') : 0"
      scale: imInfo[[image, 2]]
      extra: "legacyPlusOne ? 1 : 0"
      field: at[1] % boxSize
      roi: "range(boxSize).map((column) => rois[[at[0], hasImage ? column + 1 : column]])"
      delta: range(boxSize).map((column) => deltas[[at[0], at[1] - field + column]])
      # From here on, pairs are [x, y].
      oldSize: "[0, 1].map((axis) => rotated ? roi[axis + 2] / scale : (roi[axis + 2] - roi[axis]) / scale + extra)"
      centre: "oldSize.map((old, axis) => roi[axis] / scale + (rotated ? 0 : old / 2) + delta[axis] / weights[axis] * old)"
      size: oldSize.map((old, axis) => old * exp(min(delta[axis + 2] / weights[axis + 2], log(1000 / 16))))
      limits: "[1, 0].map((column) => trunc(imInfo[[image, column]] / scale + 0.5) - extra)"
      lows: "centre.map((middle, axis) => middle - (size[axis] - (rotated ? extra : 0)) / 2)"
      clipped: clipCorners([...lows, ...lows.map((low, axis) => low + size[axis] - extra)], limits)
      rawAngle: "rotated ? roi[4] + delta[4] * (180 / Math.PI) : 0"
      period: "angleBoundOn ? angleBoundHi - angleBoundLo : 0"
      angle: "rawAngle < angleBoundLo ? rawAngle + period : rawAngle > angleBoundHi ? rawAngle - period : rawAngle"
      upright: >-
        [...[0, 1].map((axis) => (clipped[axis] + clipped[axis + 2]) / 2),
          ...[0, 1].map((axis) => clipped[axis + 2] - clipped[axis] + extra)]
      moved: >-
        rotated
          ? [...centre, ...size].map((loose, column) => abs(angle) <= clipAngleThresh ? upright[column] : loose)
          : clipped
      scaled: "moved.map((value) => applyScale ? value * scale : value)"
    constraints:
      - that: rois.rank === 2 && (hasImage || rois.dims[1] === boxSize)
        message: rois ${rois} must have rows of ${boxSize} or ${boxSize + 1} numbers
      - that: deltas.rank === 2 && (deltas.dims[0] === rois.dims[0] && mod(deltas.dims[1], boxSize) === 0)
        message: deltas ${deltas} must have ${boxSize} numbers per class for each of rois ${rois}
      - that: imInfo.rank === 2 && (imInfo.dims[0] >= 1 && imInfo.dims[1] === 3)
        message: imInfo ${imInfo} must have three numbers for each image
      - that: weights.length === 4 && angleBoundLo < angleBoundHi
        message: weights ${weights} must be four, and angleBoundLo ${angleBoundLo} below angleBoundHi ${angleBoundHi}
    results:
      boxOut: deltas.type
      roiBatchSplits: { doc: How many regions each image has., element: rois.element, dims: "[imInfo.dims[0]]" }
    index:
      boxOut: "(rotated ? [...scaled, angle] : scaled)[field]"
      roiBatchSplits: >-
        sumOver([rois.dims[0]], (row) => cast((hasImage ? trunc(rois[[row[0], 0]]) : 0) === at[0], 'int32'))
    examples:
      # In the original image the region is [5, 5, 15, 25]. The second class doubles its width, and is clipped.
      - rois: [[1, 10, 10, 30, 50]]
        deltas: [[1, 0, 0, 0, 0, 0, 0.6931472, 0]]
        imInfo: [[1, 1, 1], [100, 36, 2]]
        weights: [10, 10, 1, 1]
        legacyPlusOne: false
        boxOut: [[12, 10, 32, 50, 0, 10, 36, 50]]
        roiBatchSplits: [0, 1]
      - {
          rois: [[2, 2, 5, 5]],
          deltas: [[0.5, 0, 0, 0]],
          imInfo: [[7, 7, 1]],
          boxOut: [[4, 2, 6, 5]],
          roiBatchSplits: [1],
        }
      - rois: [[2, 5, 8, 4, 0], [2, 5, 8, 4, 60]]
        deltas: [[0, 0, 0, 0, 0], [0, 0.5, 0, 0, 0.7853982]]
        imInfo: [[20, 20, 1]]
        rotated: true
        legacyPlusOne: false
        boxOut: [[3, 5, 6, 4, 0], [2, 7, 8, 4, -75]]
    rejects:
      - { rois: [[1]], deltas: [[1]], imInfo: [[1, 1, 1]], error: "rois float32[1,1] must have rows of 4 or 5" }
      - { rois: [[1, 1, 1, 1]], deltas: [[1]], imInfo: [[1, 1, 1]], error: "deltas float32[1,1] must have 4 numbers" }
      - { rois: [[1, 1, 1, 1]], deltas: [[1, 1, 1, 1]], imInfo: [1], error: "imInfo float32[1] must have three" }

  CollectRpnProposals:
    doc: The best regions of all levels of a feature pyramid, best first. If there are too few, zeros follow.
    types: { T: float }
    inputs:
      roisIn: { type: T, doc: "For each level, a row for each region.", variadic: true }
      roisProbsIn: { type: T, doc: "For each level, the score of each region.", variadic: true }
    members:
      rpnMinLevel: { type: int, default: 2 }
      rpnMaxLevel: { type: int, default: rpnMinLevel + roisIn.length - 1 }
      rpnPostNmsTopN: uint
    let:
      levels: rpnMaxLevel - rpnMinLevel + 1
      scores: "Concat(roisProbsIn, { dim: 0 })"
      kept: min(scores.size, rpnPostNmsTopN)
      best: "Gather(Concat(roisIn, { dim: 0 }), TopK(scores, { k: kept }).indices)"
    constraints:
      - that: levels >= 1 && roisIn.length === levels && roisProbsIn.length === levels
        message: roisIn ${roisIn} and roisProbsIn ${roisProbsIn} must each have the levels ${rpnMinLevel} to ${rpnMaxLevel}
      - that: >-
          roisIn.every((rois, level) =>
            roisProbsIn[level].rank === 1 && roisIn[0].rank === 2 && rois.dims === [roisProbsIn[level].size, roisIn[0].dims[1]])
        message: roisIn ${roisIn} must have one width, and a row for each score of roisProbsIn ${roisProbsIn}
    results:
      result: { element: "roisIn[0].element", dims: "[rpnPostNmsTopN, roisIn[0].dims[1]]" }
    lower: "Pad(best, { pads: [0, 0, rpnPostNmsTopN - kept, 0] })"
    instruction:
      rename: { result: result }
    examples:
      - {
          roisIn: [[[1, 1], [2, 2]], [[3, 3]]],
          roisProbsIn: [[0.2, 0.5], [0.5]],
          rpnPostNmsTopN: 2,
          result: [[2, 2], [3, 3]],
        }
      - { roisIn: [[[1, 1]]], roisProbsIn: [[0.2]], rpnPostNmsTopN: 2, result: [[1, 1], [0, 0]] }
    rejects:
      - { roisIn: [[[1]]], roisProbsIn: [[1]], rpnMaxLevel: 3, rpnPostNmsTopN: 1, error: "have the levels 2 to 3" }
      - { roisIn: [[[1]]], roisProbsIn: [[1, 2]], rpnPostNmsTopN: 1, error: "a row for each score of roisProbsIn" }

  TFLiteDetectionPostProcess:
    doc: The last step of a single-shot detector. It decodes boxes and keeps the best, best first. Zeros follow them.
    inputs:
      boxes: { type: float32, doc: "[1, boxes, 4 or more], as y, x, log height and log width relative to the anchors." }
      scores:
        type: float32
        doc: "[1, boxes, classes]. A class more than `numClasses` is the background, and comes first."
      anchors: { type: float32, doc: "[boxes, 4], as the centre's y and x, the height and the width." }
    members:
      numClasses: { type: uint, min: 1 }
      maxDetections: { type: uint, min: 1 }
      maxClassesPerDetection:
        { type: uint, doc: "Without `regularNMS`, each box gets this many rows.", default: 1, min: 1 }
      maxDetectionsPerClass: { type: uint, doc: For `regularNMS`., default: 100, min: 1 }
      iouThreshold: { type: float, min: 0, max: 1 }
      scoreThreshold: { type: float, doc: A score must be at least this. }
      xScale: { type: float, doc: What the encoded x is divided by., default: 1 }
      yScale: { type: float, default: 1 }
      hScale: { type: float, default: 1 }
      wScale: { type: float, default: 1 }
      regularNMS: { type: bool, doc: Suppresses within each class and not by each box's best score., default: false }
    let:
      rows: maxDetections * maxClassesPerDetection
    constraints:
      - that: anchors.rank === 2 && (anchors.dims[0] >= 1 && anchors.dims[1] === 4)
        message: anchors ${anchors} must be [boxes, 4]
      - that: "[boxes, scores].every((each) => each.dims.slice(0, -1) === [1, anchors.dims[0]])"
        message: boxes ${boxes} and scores ${scores} must be one image with a row for each of anchors ${anchors}
      - that: boxes.dims[2] >= 4
        message: boxes ${boxes} must have at least four numbers for each box
      - that: scores.dims[2] === numClasses || scores.dims[2] === numClasses + 1
        message: scores ${scores} must have numClasses ${numClasses} classes, or one more
    results:
      detectionBoxes: { doc: "Rows of y1, x1, y2, x2.", element: boxes.element, dims: "[rows, 4]" }
      detectionClasses: { element: "'int32'", dims: "[rows]" }
      detectionScores: { element: boxes.element, dims: "[rows]" }
      numDetections: { element: "'int32'", dims: [1] }
    instruction:
      scratch:
        scratch: tensorType('float32', [anchors.dims[0], 4])
    examples:
      # The second box is the first moved by a tenth of its width.
      - boxes: [[[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1.3862944, 0]]]
        scores: [[[1, 0.9, 0.2], [1, 0.1, 0.8], [1, 0.3, 0.25]]]
        anchors: [[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [5, 5, 1, 1]]
        numClasses: 2
        maxDetections: 3
        iouThreshold: 0.5
        scoreThreshold: 0.3
        xScale: 10
        hScale: 2
        detectionBoxes: [[0, 0, 1, 1], [4, 4.5, 6, 5.5], [0, 0, 0, 0]]
        detectionClasses: [0, 0, 0]
        detectionScores: [0.9, 0.3, 0]
        numDetections: [2]
      - boxes: [[[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1.3862944, 0]]]
        scores: [[[0.9, 0.2], [0.1, 0.8], [0.3, 0.25]]]
        anchors: [[0.5, 0.5, 1, 1], [0.5, 0.5, 1, 1], [5, 5, 1, 1]]
        numClasses: 2
        maxDetections: 4
        iouThreshold: 0.5
        scoreThreshold: 0.3
        xScale: 10
        hScale: 2
        regularNMS: true
        detectionBoxes: [[0, 0, 1, 1], [0, 0.1, 1, 1.1], [4, 4.5, 6, 5.5], [0, 0, 0, 0]]
        detectionClasses: [0, 1, 0, 0]
        detectionScores: [0.9, 0.8, 0.3, 0]
        numDetections: [3]
      - boxes: [[[0, 0, 0, 0]]]
        scores: [[[0.2, 0.7]]]
        anchors: [[1, 1, 2, 2]]
        numClasses: 2
        maxDetections: 2
        maxClassesPerDetection: 2
        iouThreshold: 0.5
        scoreThreshold: 0.5
        detectionBoxes: [[0, 0, 2, 2], [0, 0, 2, 2], [0, 0, 0, 0], [0, 0, 0, 0]]
        detectionClasses: [1, 0, 0, 0]
        detectionScores: [0.7, 0.2, 0, 0]
        numDetections: [1]
    rejects:
      - boxes: [[[0, 0, 0, 0]]]
        scores: [[[1]]]
        anchors: [[1, 1, 2, 2]]
        numClasses: 2
        maxDetections: 1
        iouThreshold: 0.5
        scoreThreshold: 0
        error: "scores float32[1,1,1] must have numClasses 2 classes, or one more"
